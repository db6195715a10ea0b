// The one state that the graph, the search, the tables and the URL share.

import assert from 'node:assert/strict';

import {boxAt, browser, choose, expectBox, expectRows, expectText, pageTest, rowNames} from './harness.mjs';

/** @param {string} title */
function expectView(title) {
    return expectText('#views label:has(:checked)', title);
}

function searchTexts() {
    return browser.run(
        () => [...document.querySelectorAll('input')]
                  .filter(({type}) => type === 'search')
                  .map(({value}) => value));
}

export async function testState() {
    await pageTest('a reload and a copied link show the same', 'server', async () => {
        const typed = '/^op|#&%/';
        await choose('allocated');
        await browser.click(...boxAt(0.1, 2));
        await browser.press('/', ...typed);
        await browser.click('nav a[href="#threads"]');
        const link = await browser.address();
        for (const again of [() => browser.reload(), () => browser.open(browser.path, link)]) {
            await again();
            await expectView('Allocated');
            await expectBox('serve', /allocated/);
            assert.deepEqual(await searchTexts(), [typed, typed]);
            await expectRows('operator[]');
        }
    });

    await pageTest('Back undoes one step, and a typed word is one', 'server', async () => {
        await choose('peak');
        await browser.press('/', ...'parse', 'Enter');
        await expectBox('parse');
        await browser.go(-1);
        await expectBox('all', /at the peak/);
        await expectRows('operator[]');
        await browser.go(-1);
        assert.deepEqual(await searchTexts(), ['', '']);
        await expectView('Peak');
        await browser.go(-1);
        await expectView('Live');
        await browser.go(3);
        await expectBox('parse', /at the peak/);
    });

    await pageTest('a search after a pause is a step of its own', 'server', async () => {
        await browser.press('/', ...'pars');
        await browser.setClock(5);
        await browser.press(...Array(4).fill('Backspace'), ...'load_');
        await browser.go(-1);
        assert.deepEqual(await searchTexts(), ['pars', 'pars']);
        await expectRows('operator[]');
    });

    await pageTest('Back returns from a section to the place before', 'server', async () => {
        const isAtTop = () => browser.run(() => scrollY === 0);
        await browser.click('nav a[href="#threads"]');
        const link = await browser.address();
        assert.ok(!await isAtTop());
        await browser.go(-1);
        while (!await isAtTop())
            await browser.settle();
        await browser.open(browser.path, link);
        assert.equal(await browser.run(() => document.activeElement?.id), 'threads');
    });

    await pageTest('the chosen theme outlasts a reload', 'server', async () => {
        await browser.click('#theme');
        await browser.reload();
        assert.equal(await browser.run(() => document.documentElement.dataset.theme), 'light');
    });

    await pageTest('a zoom that is cleared by keyboard leaves a focus', 'server', async () => {
        await browser.click(...boxAt(0.1, 2));
        await browser.tabTo('#sites-scope');
        await browser.press('Enter');
        await expectText('#sites :focus', /^cache_insert/);
    });

    await pageTest('a search finds threads, types and modules', 'server', async () => {
        await browser.press('/', ...'(worker)');
        await expectText('#flame-matches', 'Not in Live, but in Threads');
        await browser.click('#flame-matches button');
        assert.deepEqual(await rowNames('#threads'), ['T1 (worker)']);
        await browser.open(browser.path, 'search=struct+entry');
        assert.deepEqual(await rowNames('#types'), ['struct entry']);
        await browser.open(browser.path, 'search=/usr/bin/server');
        await expectText('#flame-matches', '1000 KiB (100%) in 4 sites · also in Threads, Modules');
    });

    await pageTest(
        'a link shows as much as makes sense of it',
        'server#view=PEAK&direction=up&zoom=gone&moment=x&by=__proto__&%', async () => {
            await expectView('Peak');
            await expectText('#flame-note', /this report lacks, so this shows all/);
            await expectText('#moment h3', /^At the peak/);
            await browser.open(browser.path, 'view=holders');
            await expectView('Live');
        });

    await pageTest('a program that freed everything opens on its peak', 'freed', async () => {
        await expectView('Peak');
        await expectRows('load', 'emergency_pool');
    });

    await pageTest('the matches are listed, with their total', 'paths', async () => {
        await browser.press('/', ...'xmalloc');
        await browser.click('#flame-list');
        await expectRows(...Array(4).fill('remember'));
        await expectText('#sites-total', '120 KiB live in 4 sites');
    });

    await pageTest('the table’s search is the graph’s', 'server', async () => {
        await browser.click(...boxAt(0.8, 2));
        await browser.click('#sites-search');
        await browser.press(...'Parse');
        await expectText('#sites .empty', 'No match under this zoom.');
        await expectText('#flame-matches', '150 KiB (15%) in 1 site · all outside this zoom');
        await browser.click('#sites-scope');
        await expectRows('operator[]');
    });

    await pageTest(
        'the tables follow the graph from view to view', 'server#view=live', async () => {
            await browser.tabTo('#flame-window');
            await browser.press('ArrowDown', 'ArrowDown');
            await browser.click('#flame-list');
            await expectRows('cache_insert', 'operator[]');
            await choose('allocated');
            await expectRows('reply', 'cache_insert', 'operator[]');
            await expectText('#sites-total', '9.07 MiB allocated in 3 sites');
            await choose('peak');
            assert.deepEqual(await rowNames('#threads'), ['T0 (server)', 'T1 (worker)']);
            await expectText('#types th[aria-sort="descending"]', 'At peak');
        });

    await pageTest('a zoom outlasts a view that lacks its box', 'server#view=peak', async () => {
        await browser.press('/', ...'reply', 'Enter', 'Escape', '1');
        await expectBox('serve', /^650 KiB live/);
        await expectText('#flame-note', 'reply has nothing in Live, so this shows serve.');
        await choose('peak');
        await expectBox('reply');
        await expectText('#flame-note', '');
    });

    await pageTest('Enter in a search box loads no page', 'server', async () => {
        await browser.run(() => document.body.classList.add('first-load'));
        await browser.press('/', ...'load_', 'Enter');
        await expectBox('load_table');
        await browser.click('#sites-search');
        await browser.press('Enter');
        await expectText('.first-load #sites-scope-name', 'load_table');
    });
}
