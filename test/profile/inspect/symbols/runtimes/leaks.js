// Leaks buffers from two functions, says so, and ends with its input.
const kept = [];

function leakMore() {
    kept.push(Buffer.alloc(16000));
}

function leakLess() {
    kept.push(Buffer.alloc(8000));
}

for (let i = 0; i < 10000; i++) {
    leakMore();
    leakLess();
}
console.log('ready');
process.stdin.resume();
