// Leaks buffers from two functions, says so, and ends with its input.
const kept = [];

function leakMore() {
    kept.push(Buffer.alloc(1600));
}

function leakLess() {
    kept.push(Buffer.alloc(800));
}

for (let i = 0; i < 100000; i++) {
    leakMore();
    leakLess();
}
console.log('ready');
process.stdin.resume();
