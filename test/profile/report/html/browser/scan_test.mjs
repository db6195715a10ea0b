// What only the command's snapshots have: leaks, holders, mappings and cores.

import assert from 'node:assert/strict';

import {boxAt, browser, choose, expectBox, expectNoBrokenFigure, expectRows, expectText, pageTest, PHONE} from './harness.mjs';

export async function testScan() {
    await pageTest('without a scan there are four views', 'server', async () => {
        await expectText('#views', 'Live Peak Allocated Growth');
    });

    await pageTest('a scan opens on its leaks, direct ones first', 'scanned', async () => {
        await expectText('#process', /stopped for 250 ms/);
        await expectText('#tiles', /Leaked 200 KiB at least 200 chunks$/);
        await expectText(
            '#flame-note', /at least 200 KiB in 200 chunks .*: 50 KiB in 50 chunks directly/);
        await expectBox('all', /^200 KiB leaked/);
        await expectRows('Zlib_init', 'operator[]');
    });

    await pageTest(
        'a holder opens to its sites, holders and chain', 'scanned#view=holders', async () => {
            await expectBox('all', /^800 KiB reachable$/);
            await expectText(
                '#sites tbody',
                'g_cache global variable 500 KiB 500 T0 thread’s stack 300 KiB 300');
            await browser.click('#sites .opener');
            await expectRows('g_cache', 'cache_insert', 'struct entry', 'T0');
            await browser.click('#sites .panel .block:nth-child(2) .opener');
            await expectText(
                '#sites .chain',
                'g_cache +8 → buckets 1 KiB at 0x7f1000 +24 → a chunk 1 KiB at 0x7f2000');
        });

    await pageTest(
        'holders have a zoom of their own, and are searched', 'scanned#view=live', async () => {
            await browser.click(...boxAt(0.1, 2));
            await choose('holders');
            await browser.press('/', ...'entry');
            await expectRows('struct entry');
            await browser.press('Enter');
            await browser.reload();
            await expectBox('struct entry', /^480 KiB in 480 chunks retained · 60%$/);
            await expectText('#sites .row', /^cache_insert .* 480 KiB 480$/);
            await choose('live');
            await expectBox('serve');
        });

    await pageTest('cycles and fields have their names', 'cyclic', async () => {
        await expectText('#sites tbody', /^Row::next -> Row 50 KiB 25/);
        await choose('holders');
        await expectText('#flame-note', /To name the fields, install gdb\.$/);
        await browser.click('#sites .opener');
        await expectRows('g_cache', 'cache_insert', 'probably Cache::<b>rows', 'T0');
        await expectText('#sites .panel', /std::deque<Row>, under g_cache/);
        await browser.click('#sites .panel .block:nth-child(2) .opener');
        await expectText('#sites .path', 'g_cache->rows');
        await expectText('#sites .chain', /^g_cache Cache::rows → a chunk/);
    });

    await pageTest('a source line leads to its holders', 'scanned#view=holders', async () => {
        await browser.press('/', ...'cache.c:77');
        await expectRows('g_cache');
        await expectText(
            '#flame-matches', '500 KiB (62.5%) retained, with 500 KiB from the sites that match');
        await choose('live');
        await browser.click('#sites .opener');
        await expectText('#sites .panel', /Held by .* g_cache global variable 500 KiB/);
    });

    await pageTest('a page says what its scan and its host know', 'incident', async () => {
        await expectText('#alert', /^This process was killed for memory/);
        await expectText('#cgroup', 'Its cgroup uses 480 MiB of a limit of 512 MiB (93.8%).');
        await expectText('#processes tbody', 'worker process 4243 · ended 300 MiB 310 MiB');
        await expectText(
            '#warnings', /could not see a shared file. Set aside as ignored: 2 KiB in 2 chunks/);
        await expectText('#sites .row:first-child', /^Zlib_init \[gzip\] server.c:10/);
    });

    await pageTest('a heap that cannot be seen has no figures', 'foreign', async () => {
        await expectText('#summary > :first-child', /^profalloc cannot see .* from libother.so/);
        assert.doesNotMatch(await browser.text('main'), /[Ee]xact|No leak|Nothing is live/);
    });

    await pageTest('memory outside the heap is split, and has sites', 'scanned', async () => {
        await expectText(
            '#memory-parts',
            /Code and files 900 KiB .* Stacks 70 KiB .* Shared 30 KiB .* Anonymous 1000 KiB/);
        await expectText('#mappings tbody', /^grow_arena .* 800 KiB 4 MiB 2$/);
        await browser.click('#mappings .opener');
        await expectText('#mappings .stack', /^#0 grow_arena .* #1 main/);
    });

    await pageTest('a core says what it cannot tell', 'core', async () => {
        await expectText('#tiles', /Resident Unknown/);
        await expectText('#warnings', /cannot tell what was resident.* last that the library saw/);
        await expectText('#memory-parts', '');
        assert.doesNotMatch(await browser.text('#mappings, #process'), /Resident|stopped/);
        await expectNoBrokenFigure();
    });

    await pageTest('all six views fit a phone', 'scanned#view=holders', async () => {
        await browser.click('#sites .opener');
        assert.ok(await browser.run(() => document.documentElement.scrollWidth <= innerWidth));
    }, PHONE);
}
