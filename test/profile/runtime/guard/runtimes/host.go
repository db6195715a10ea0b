// Go turns SIGSEGV into a panic. Its own code reads freed memory here too, on a goroutine's stack.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../../../..
// #include "native_mistake.c"
import "C"

import "fmt"

func main() {
	block := C.malloc(8)
	*(*int)(block) = 7
	C.free(block)
	read := fmt.Sprint("read ", C.read_after_free(), " and ", *(*int)(block))
	defer func() { fmt.Println(read+",", recover()) }()
	var nothing *int
	fmt.Println(*nothing)
}
