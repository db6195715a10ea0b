// Leaks C strings from two functions, says so, and ends with its input.
package main

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"os"
	"strings"
)

var text = strings.Repeat("x", 9999)

func leakMore() {
	for i := 0; i < 8000; i++ {
		C.CString(text)
	}
}

func leakLess() {
	for i := 0; i < 4000; i++ {
		C.CString(text)
	}
}

func main() {
	leakMore()
	leakLess()
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
