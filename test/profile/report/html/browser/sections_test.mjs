// The summary, the tables and the charts. programs/example_page.c has the figures.

import assert from 'node:assert/strict';

import {browser, expectText, pageTest, rowNames} from './harness.mjs';

const HOSTILE =
    String.raw`</script><img src=x onerror='window.wasRun=1'><!-- "\&amp;\x0a\xff\u202e`;

function openEveryRow() {
    return browser.run(
        () => document.querySelectorAll('.opener').forEach(
            (opener) => /** @type {HTMLElement} */ (opener).click()));
}

export async function testSections() {
    await pageTest('an exact summary has no margins or warnings', 'server', async () => {
        assert.deepEqual(
            await browser.texts('.figure'),
            ['1000 KiB', '1.46 MiB', '10 MiB', '−250 KiB', '3.91 MiB']);
        await expectText('#accuracy', /^Exact/);
        assert.doesNotMatch(await browser.text('main'), /±|reads high/);
        await expectText('#warnings', '');
    });

    await pageTest(
        'a sampled summary gives margins, losses and the caveat', 'sampled', async () => {
            await expectText('#tiles', /^Live 1 MiB ± 102 KiB/);
            await expectText('#accuracy', /^Sampled .* one per 512 KiB.* reads high/);
            await expectText('#accuracy', /Up to 1.50? MiB more can be live unseen/);
            await expectText('#warnings', /was off.* 7 samples.* 24 samples.* process 4000/);
            assert.equal((await rowNames('#sites'))[4], '[no stack]');
            assert.equal((await rowNames('#threads'))[2], 'folded history');
        });

    await pageTest(
        'a long C++ name is brief in its row and whole in its stack', 'sampled', async () => {
            await browser.click('#sites .row:last-child');
            assert.equal((await rowNames('#sites')).pop(), 'Index<…>::operator<(Key<…> const&)');
            await expectText(
                '#sites .stack .heading code',
                /^Index<std::map<std::string, std::vector<int> >, Order>/);
        });

    await pageTest('headings sort numbers by value and names without case', 'server', async () => {
        const byGrowth = ['cache_insert', 'operator[]', 'Zlib_init', 'reply', 'load_table'];
        await browser.click('#sites th:nth-child(7) button');
        assert.deepEqual(await rowNames('#sites'), byGrowth);
        await browser.press('Enter');
        assert.equal((await rowNames('#sites'))[0], 'load_table');
        await expectText('#sites th[aria-sort="ascending"]', 'Growth');
        await browser.click('#sites th button');
        assert.deepEqual(
            await rowNames('#sites'),
            ['cache_insert', 'load_table', 'operator[]', 'reply', 'Zlib_init']);
        await browser.click('#threads th button');
        assert.deepEqual(await rowNames('#threads'), ['T0 (server)', 'T1 (worker)']);
        await browser.click('#types th:nth-child(7) button');
        assert.deepEqual(
            await browser.texts('#types .opener'), ['struct entry', 'untagged, up to 1 KiB']);
    });

    await pageTest('the filter looks at every frame', 'server', async () => {
        await browser.click('#sites-filter');
        await browser.press(...'Main');
        assert.deepEqual(
            await rowNames('#sites'), ['cache_insert', 'load_table', 'operator[]', 'reply']);
        await browser.press('x');
        await expectText('#sites .empty', 'No site matches.');
    });

    await pageTest('the keyboard opens a site to its whole stack', 'server', async () => {
        await browser.tabTo('#sites .opener');
        await browser.press('ArrowDown', 'ArrowDown', 'Enter');
        assert.deepEqual(
            await browser.texts('#sites .stack code'),
            ['operator[]', 'parse', 'parse', 'serve', 'main']);
        await expectText(
            '#sites .panel', /#4 main src\/server.c:10 .* T1 \(worker\) 150 KiB 200 KiB/);
        await browser.press('ArrowLeft');
        await expectText('#sites .panel', '');
    });

    await pageTest('a thread opens to its sites and where it was created', 'server', async () => {
        await browser.click('#threads .opener');
        await expectText(
            '#threads .panel',
            /cache_insert .* 500 KiB 600 KiB .* Created by T0 \(server\) here #0 start_workers/);
    });

    await pageTest('the timeline is read by mouse and by keyboard', 'server', async () => {
        await browser.tabTo('#timeline-chart');
        await browser.press('Home', 'ArrowRight');
        await expectText('#timeline-reading', '50 KiB live at 1 s');
        await browser.hover('#timeline-chart .peak');
        await expectText('#timeline-reading', '1.46 MiB live at 30 s');
        assert.deepEqual(await rowNames('#peaks'), ['cache_insert']);
    });

    await pageTest('sizes, resident memory and pinning sites are shown', 'server', async () => {
        await expectText('#sizes tbody', '513 B – 1 KiB 10,240 10 MiB 1,000 1000 KiB');
        assert.deepEqual(
            await browser.texts('#memory-parts strong'),
            ['1000 KiB', '100 KiB', '200 KiB', '300 KiB', '400 KiB', '1.95 MiB']);
        await expectText('#pinning tbody', /^load_table .* main 40 KiB 40 300 KiB$/);
    });

    await pageTest('the list of keys opens and closes by keyboard', 'server', async () => {
        await browser.press('?');
        await expectText('#help', /Reset the zoom/);
        await browser.press('Escape');
        await expectText('#help', '');
    });

    await pageTest('names stay text whatever bytes they hold', 'hostile', async () => {
        await browser.press('/', ...'</script', 'Enter');
        await openEveryRow();
        for (const place
                 of ['h1', '#flame-name code', '#sites .opener code', '#types .opener code'])
            await expectText(place, HOSTILE);
        await expectText('#threads .opener code', `T1 (${HOSTILE})`);
        await expectText('#sites .stack .heading', `#0 ${HOSTILE} ${HOSTILE}:10`);
        assert.equal((await browser.texts('#sites .stack code'))[1], '__proto__');
        assert.ok(await browser.run(() => !('wasRun' in window) && document.images.length === 0));
    });

    await pageTest('what has no name, file or module is shown by address', 'bare', async () => {
        assert.deepEqual(await rowNames('#sites'), ['server+0x1000', '0x7f0001']);
        await expectText('#threads .opener', 'T1 running · id 4242 · created by unknown');
        await browser.click('#sites-filter');
        await browser.press(...'0x7f');
        await openEveryRow();
        await expectText('#sites .stack', '#0 0x7f0001');
        assert.doesNotMatch(await browser.text('main'), /NaN|undefined|Infinity|null/);
    });

    await pageTest('the page of a real program has its figures', 'real_rate_1', async () => {
        await expectText('#accuracy', /^Exact/);
        await expectText(
            '#sites .row:first-child', /^fill_cache .* 100 KiB 100 100 KiB 100 KiB 100 \+100 KiB/);
        assert.deepEqual(await rowNames('#types'), ['<cache>']);
        await browser.press('4', '/', ...'load_table');
        await expectText('#flame-matches', '−300 KiB in 1 site');
        await openEveryRow();
        assert.doesNotMatch(await browser.text('main'), /NaN|undefined|Infinity|null/);
    });

    await pageTest('an empty heap says so in every view', 'empty', async () => {
        for (const view of '1234') {
            await browser.press(view, '/', 'x', 'Enter', 'Escape');
            await expectText('#flame-empty', /^No/);
        }
        await expectText('#sites .empty', 'No allocation was recorded.');
        assert.doesNotMatch(await browser.text('main'), /NaN|undefined|Infinity|null/);
    });

    await pageTest('a narrow window does not scroll sideways', 'hostile', async () => {
        await openEveryRow();
        assert.ok(await browser.run(() => document.documentElement.scrollWidth <= innerWidth));
    }, {width: 360});
}
