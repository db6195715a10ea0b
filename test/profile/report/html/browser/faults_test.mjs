// What the guards found.

import assert from 'node:assert/strict';

import {browser, expectNoBrokenFigure, expectText, pageTest} from './harness.mjs';

export async function testFaults() {
    await pageTest('faults come first, with their stacks and pointers', 'faulty', async () => {
        await expectText('#summary + section h2', 'Faults');
        await expectText('#warnings', /limit of 100 live guarded blocks was reached/);
        assert.deepEqual(await browser.texts('#faults summary'), [
            'heap-use-after-free in count_hit server.c:10 · 3 times · process 4242',
            'heap-buffer-overflow of a block from copy_name server.c:10 · 1 time · process 4242',
        ]);
        await expectText('#faults details', /8 bytes inside the 48-byte block at 0x7f9000/);
        await expectText(
            '#faults details',
            /Read by T0.*count_hit.*Freed by T1 \(<\/script>.*expire.*Allocated by T0.*open_session/i);
        await expectText(
            '#faults details ul',
            /^last_session .*route::session: offset 8 of .* routes … and 3 more$/);
        await browser.click('#faults details:last-child summary');
        await expectText('#faults details:last-child', /0 bytes after the 21-byte block.*padding/);
        await expectNoBrokenFigure();
    });
}
