// The summary, the tables and the charts. programs/example_page.c has the figures.

import assert from 'node:assert/strict';

import {browser, choose, expectNoBrokenFigure, expectRows, expectText, pageTest, PHONE, rowNames} from './harness.mjs';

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
        assert.doesNotMatch(await browser.text('main'), /±|[Ll]eak/);
        await expectText('#warnings', '');
    });

    await pageTest('a sampled summary gives margins and losses', 'sampled', async () => {
        await expectText('#tiles', /^Live 1 MiB ± 102 KiB .* Peak 1.49 MiB ± 152 KiB/);
        await expectText('#accuracy', /^Sampled .* one per 512 KiB/);
        await expectText('#moment .row:first-child', /^load_table .* 900 KiB ?±10%/);
        assert.doesNotMatch(await browser.text('main'), /reads high/);
        await expectText('#accuracy', /Up to 1.50? MiB more can be live unseen/);
        await expectText('#warnings', /was off.* 7 samples.* 24 samples.* process 4000/);
        assert.equal((await rowNames('#sites'))[4], '[no stack]');
        assert.equal((await rowNames('#threads'))[2], 'folded or not sampled');
        await expectText('#process', / 2 threads$/);
    });

    await pageTest(
        'a long C++ name is brief in its row and whole in its stack', 'sampled#view=allocated',
        async () => {
            await browser.click('#sites .row:last-child');
            assert.equal((await rowNames('#sites')).pop(), 'Index<...>::operator<(...)');
            await expectText(
                '#sites .stack .origin code',
                /^Index<std::map<std::string, std::vector<int> >, Order>/);
        });

    await pageTest(
        'headings sort numbers by value and names without case', 'server#view=allocated',
        async () => {
            const byGrowth = ['cache_insert', 'operator[]', 'reply', 'Zlib_init', 'load_table'];
            await browser.click('#sites th:nth-child(6) button');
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
            await browser.click('#types th:nth-child(6) button');
            assert.deepEqual(
                await browser.texts('#types .opener'), ['struct entry', 'untagged, up to 1 KiB']);
        });

    await pageTest('a line sums its stacks, and is named past the wrappers', 'paths', async () => {
        await expectRows('remember', 'greet', 'bottom');
        await expectText(
            '#sites .row:first-child', /^remember server.c:10 · 5 stacks 150 KiB 150 /);
        await browser.click('#sites .opener');
        await browser.click('#sites .panel .opener');
        await expectText('#sites .stack', /^#0 xmalloc .* #1 remember/);
        await choose('stack');
        await expectRows('greet', 'bottom', ...Array(5).fill('remember'));
    });

    await pageTest('a line’s margin allows for one unseen sample in all', 'early', async () => {
        await expectText('#sites .row', /20 stacks 20 KiB ?≤ 102\d KiB/);
    });

    await pageTest('a line has the same figures in every view', 'early#view=peak', async () => {
        await expectText('#sites .row', /10 stacks 10 KiB\D*\d+% 10 20 KiB/);
    });

    await pageTest('a stack says why it was cut', 'paths#view=allocated', async () => {
        await openEveryRow();
        await expectText(
            '#sites',
            /old_work src\/server.c:10 … folded.* #63 descend \S+ … cut at the depth limit/);
        await browser.open(browser.path.replace('paths', 'server'));
        await openEveryRow();
        await expectText('#sites', /… cut: the caller of the last frame could not be found/);
    });

    for (const section of ['#threads', '#types']) {
        await pageTest(`the sites under ${section} differ, and open`, 'paths', async () => {
            await browser.click(`${section} .opener`);
            const labels = await browser.texts(`${section} .panel .opener`);
            assert.equal(new Set(labels).size, 8);
            assert.equal(labels[2], 'remember server.c:10 … ← get server.c:10');
            assert.match(labels[6], /← head server.c:10 → xcalloc/);
            await browser.click(`${section} .panel .row:nth-child(3) .opener`);
            await expectText(`${section} .stack`, /#6 get .* #7 main/);
        });
    }

    await pageTest('dragging across a name selects it, and opens nothing', 'server', async () => {
        await browser.dragAcross('#sites .opener code');
        assert.equal(await browser.run(() => String(getSelection())), 'cache_insert');
        await expectText('#sites .panel', '');
    });

    await pageTest('a double or triple click selects a name, and no more', 'server', async () => {
        for (const isOpen of [false, true]) {
            for (const count of [2, 3]) {
                await browser.clickTimes(count, '#sites .opener code');
                assert.equal(
                    await browser.run(() => String(getSelection()).trim()), 'cache_insert');
                assert.equal((await browser.texts('#sites .panel')).length, Number(isOpen));
                await browser.click('h1', 0.99);
            }
            await browser.click('#sites .opener code');
        }
    });

    await pageTest(
        'the rows in sight and the others add up to the total', 'early#by=stack', async () => {
            assert.equal((await rowNames('#sites')).length, 15);
            await expectText('#sites tfoot', /^5 others 5 KiB.* Total 20 KiB ?≤ 102\d KiB 20 /);
        });

    await pageTest('stacks that read the same are one row', 'unrolled#by=stack', async () => {
        await expectRows('fill', 'other');
        await expectText('#sites .row:first-child', /^fill server.c:10 ← main 40 KiB 40 /);
    });

    await pageTest('a phone shows every link and figure whole', 'sampled', async () => {
        await browser.click('#sites .opener');
        assert.deepEqual(
            await browser.run(
                () => [...document.querySelectorAll('nav, .scroller')]
                          .filter((each) => each.scrollWidth > each.clientWidth)
                          .map((each) => each.textContent)),
            []);
        assert.equal((await browser.texts('nav a')).length, 7);
        assert.equal((await browser.texts('#sizes th')).length, 5);
    }, PHONE);

    await pageTest('a phone lists the sizes of the view, unclipped', 'sampled', async () => {
        await choose('peak');
        await browser.click('#flame-list');
        assert.deepEqual(await browser.texts('#sites th'), ['Site', 'At peak']);
        await expectText('#sites .row:first-child', /^load_table .* 900 KiB ?±10%$/);
        assert.ok(await browser.run(
            () => [...document.querySelectorAll('#sites .scroller')].every(
                (each) => each.scrollWidth <= each.clientWidth)));
    }, PHONE);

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
    });

    await pageTest('a click in the timeline gives that moment’s figures', 'server', async () => {
        await expectText('#moment h3', 'At the peak, 30 s: 1.46 MiB live');
        assert.deepEqual(await rowNames('#moment'), ['load_table', 'cache_insert', 'operator[]']);
        await browser.click('#timeline-chart .line', 0.25);
        await browser.reload();
        await expectText('#moment', /^At 15 s: 750 KiB live That is 50% of the peak.*: \+250 KiB/);
        assert.deepEqual(await rowNames('#moment'), []);
        await browser.tabTo('#timeline-chart');
        await browser.press('End', 'Enter');
        await expectText('#moment h3', 'At the end, 1 min: 1000 KiB live');
        await expectText('#moment .row:first-child', /^cache_insert .* serve ← main 500 KiB/);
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

    await pageTest('names stay text whatever bytes they hold', 'hostile#view=live', async () => {
        await browser.press('/', ...'</script', 'Enter');
        for (const place of ['h1', '#flame-name code', '#types .opener code'])
            await expectText(place, HOSTILE);
        await expectText(
            '#sites .opener code',
            String.raw`</script><img src...='window.wasRun=1'><!-- "\&amp;\x0a\xff\xe2\x80\xae`);
        await expectText('#threads .opener code', `T1 (${HOSTILE})`);
        await openEveryRow();
        await expectText('#sites .stack .origin', `#0 ${HOSTILE} ${HOSTILE}:10`);
        assert.equal((await browser.texts('#sites .stack code'))[1], '__proto__');
        await browser.press('Escape', '6');
        await openEveryRow();
        await expectText('#sites .chain code', `${HOSTILE} ${HOSTILE}`);
        assert.ok(await browser.run(() => !('wasRun' in window) && document.images.length === 0));
    });

    await pageTest('what has no name, file or module is shown by address', 'bare', async () => {
        assert.deepEqual(await rowNames('#sites'), ['server+0x1000', '0x7f0001']);
        await expectText('#threads .opener', 'T1 running · id 4242 · created by unknown');
        await browser.click('#sites .opener');
        await expectText('#sites .panel', /server lacks names. Its build id is 5ca1ab1e0011/);
        await expectText('#modules tbody', /^\/usr\/bin\/server 5ca1ab1e0011/);
        await browser.click('#sites-search');
        await browser.press(...'0x7f');
        await openEveryRow();
        await expectText('#sites .stack', '#0 0x7f0001');
        await expectNoBrokenFigure();
    });

    await pageTest(
        'the page of a real program has its figures', 'real_rate_1#view=live', async () => {
            await expectText('#accuracy', /^Exact/);
            await expectText(
                '#sites .row:first-child', /^fill_cache .* 100 KiB 100 100 KiB 100 KiB \+100 KiB/);
            assert.deepEqual(await rowNames('#types'), ['<cache>']);
            await browser.press('4', '/', ...'load_table');
            await expectText('#flame-matches', '−300 KiB in 1 site');
            await openEveryRow();
            await expectNoBrokenFigure();
        });

    await pageTest('an empty heap says so in every view', 'empty', async () => {
        for (const view of '1234') {
            await browser.press(view, '/', 'x', 'Enter', 'Escape');
            await expectText('#flame-empty', /^No/);
        }
        await expectText('#sites .empty', 'No site has grown or shrunk.');
        await expectNoBrokenFigure();
    });

    await pageTest(
        'what was not sampled is not called nothing', 'unsampled#view=live', async () => {
            await expectText('#flame-empty', /^No live allocation was sampled/);
            await expectText('#tiles', /^Live Unknown none sampled/);
            await openEveryRow();
            await expectText('#threads .panel', /Live none sampled/);
            assert.doesNotMatch(await browser.text('main'), /Nothing is live|\b0 B in/);
        });

    await pageTest('a narrow window does not scroll sideways', 'hostile#view=live', async () => {
        await openEveryRow();
        assert.ok(await browser.run(() => document.documentElement.scrollWidth <= innerWidth));
    }, {width: 360});
}
