// V8 turns the SIGSEGV of a load beyond a WebAssembly memory into an exception.
require(process.argv[2]);
const loadsBeyondItsPage = new Uint8Array([
    0, 97, 115, 109, 1, 0, 0,   0, 1, 5,  1,  96, 0, 1, 127, 3,   2,   1, 0,  5, 3, 1,
    0, 1,  7,   5,   1, 1, 102, 0, 0, 10, 11, 1,  9, 0, 65,  128, 128, 8, 40, 2, 0, 11
]);
try {
    new WebAssembly.Instance(new WebAssembly.Module(loadsBeyondItsPage)).exports.f();
} catch (error) {
    console.log(error.message);
}
