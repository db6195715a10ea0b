// The flame graph, by mouse and by keyboard. programs/example_page.c has the figures.

import assert from 'node:assert/strict';

import {boxAt, browser, choose, expectBox, expectRows, expectText, pageTest, PHONE, ROW_HEIGHT, rowNames} from './harness.mjs';

/**
 * Whether the top of a box is painted in one of the theme's colours.
 * @param {number} across
 * @param {number} depth
 * @param {string} colour
 */
function isPainted(across, depth, colour) {
    return browser.run((x, y, name) => {
        const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        const pixel = context.getImageData(x * canvas.width, y, 1, 1).data;
        context.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
        const wanted = String(context.fillStyle).slice(1).match(/../g) || [];
        // Translucent pixels come back rounded.
        return wanted.every((digits, i) => Math.abs(parseInt(digits, 16) - pixel[i]) <= 2);
    }, across, depth * ROW_HEIGHT + 3, colour);
}

/**
 * Whether the row of the graph at that depth is on the screen, with nothing in front of it.
 * @param {number} depth
 */
function isInSight(depth) {
    return browser.run((down) => {
        const frame = /** @type {HTMLElement} */ (document.getElementById('flame-window'));
        const {top, left} = frame.getBoundingClientRect();
        const found = document.elementFromPoint(left + 20, top + down - frame.scrollTop);
        return found instanceof HTMLCanvasElement;
    }, (depth + 0.5) * ROW_HEIGHT);
}

export async function testFlameGraph() {
    await pageTest('boxes are as wide as their live bytes', 'server', async () => {
        await expectBox('all', /^1000 KiB live · 100% · 1,000 allocations · 4 sites$/);
        await browser.hover(...boxAt(0.64, 2));
        await expectBox('serve', /^650 KiB live · 65% · 650 allocations · 2 sites$/);
        await browser.hover(...boxAt(0.66, 2));
        await expectBox('load_table', /^300 KiB/);
        await browser.hover(...boxAt(0.97, 1));
        await expectBox('[truncated]');
        await browser.hover(...boxAt(0.97, 2));
        await expectText('#flame-name code', /^server\+0x1...$/);
    });

    await pageTest('files tell generated namesakes apart', 'scripts', async () => {
        await browser.hover(...boxAt(0.5, 1));
        await expectBox('<module>', /^3 KiB live/);
        await browser.hover(...boxAt(0.9, 1));
        await expectBox('<module>', /^1 KiB live/);
    });

    await pageTest('a click zooms in and the button zooms out', 'server', async () => {
        await browser.click(...boxAt(0.6, 3));
        await browser.hover(...boxAt(0.01, 5));
        await expectBox('operator[]', /^150 KiB live · 15%/);
        await browser.click('#flame-reset');
        await browser.hover(...boxAt(0.01, 3));
        await expectBox('cache_insert');
    });

    await pageTest('each view has its own figures and keeps the zoom', 'server', async () => {
        await browser.click(...boxAt(0.1, 2));
        await choose('peak');
        await expectBox('serve', /^550 KiB live at the peak/);
        await choose('allocated');
        await expectBox('serve', /^9.07 MiB allocated/);
        await browser.click(...boxAt(0.1, 3));
        await expectBox('reply');
        await choose('live');
        await expectBox('serve', /^650 KiB live/);
    });

    await pageTest('growth shows what shrank beside what grew', 'server', async () => {
        await choose('growth');
        await expectBox('all', /^−250 KiB · grew 350 KiB, shrank 600 KiB/);
        assert.ok(await isPainted(0.3, 2, '--shrank-fill'));
        assert.ok(await isPainted(0.8, 2, '--grew-fill'));
        await browser.hover(...boxAt(0.3, 2));
        await expectBox('load_table', /^−600 KiB/);
    });

    await pageTest('the whole graph agrees with the summary', 'real_rate_16k', async () => {
        await choose('allocated');
        const total = (await browser.texts('.figure'))[2];
        assert.match(total, /±/);
        await expectBox('all', new RegExp(`^${total} allocated .* 2 sites`));
    });

    await pageTest('the margins of a box add up as squares', 'sampled', async () => {
        await browser.hover(...boxAt(0.1, 2));
        await expectBox('serve', /^650 KiB ± 52.2 KiB/);
    });

    await pageTest('the inverted graph starts from what allocated', 'server', async () => {
        await choose('inverted');
        await browser.hover(...boxAt(0.1, 1));
        await expectBox('cache_insert');
        await browser.hover(...boxAt(0.1, 3));
        await expectBox('main', /^500 KiB/);
    });

    await pageTest('search marks its matches and counts recursion once', 'server', async () => {
        await browser.press('/', ...' PARSE ');
        await expectText('#flame-matches', '150 KiB (15%) in 1 site');
        assert.ok(await isPainted(0.6, 3, '--match'));
        assert.ok(!await isPainted(0.3, 3, '--match'));
        await browser.press('Escape');
        await expectText('#flame-matches', '');
        assert.ok(!await isPainted(0.6, 3, '--match'));
    });

    await pageTest('search takes plain text or an expression', 'server', async () => {
        for (const [typed, result] of [
                 ['operator[]', /^150 KiB/], ['/^(load|cache)_/', /^800 KiB/],
                 ['/(/', /^No match$/], ['t1', /^Not in Live, but in Threads$/]]) {
            await browser.press('/', ...String(typed));
            await expectText('#flame-matches', result);
            await browser.press('Escape');
        }
        await expectBox('all', /live/);
    });

    await pageTest('Enter goes round the matches, largest first', 'server', async () => {
        await browser.press('/', ...'/^(load|cache)_/');
        for (const name of ['cache_insert', 'load_table', 'cache_insert']) {
            await browser.press('Enter');
            await expectBox(name);
        }
    });

    await pageTest('the keyboard alone selects, zooms and switches view', 'server', async () => {
        await browser.tabTo('#flame-window');
        await browser.press('ArrowDown', 'ArrowDown', 'ArrowRight');
        await expectBox('load_table');
        await browser.press('ArrowLeft', 'ArrowDown', 'ArrowRight', 'ArrowRight');
        await expectBox('Zlib_init');
        await browser.press('ArrowLeft', 'Enter', 'ArrowLeft');
        await expectBox('parse');
        await browser.press('Backspace', '2');
        await expectBox('serve', /at the peak/);
        await browser.press('Escape');
        await expectBox('all');
    });

    await pageTest('a search finds a file, or a line of one', 'paths', async () => {
        await browser.press('/', ...'descent.c:10');
        await expectText('#flame-matches', '50 KiB (16.7%) in 1 site');
        await expectRows('bottom');
    });

    await pageTest(
        'a search says which other views have its match', 'scanned#view=live', async () => {
            await browser.press('/', ...'reply');
            await expectText('#flame-matches', 'Not in Live, but in Peak, Allocated');
            await browser.click('#flame-matches button:last-child');
            await expectText('#flame-matches', /^8.29 MiB/);
            for (const [typed, place] of [
                     ['g_cache', 'Holders'], ['grow_', 'Mappings'], ['start_w', 'Threads']]) {
                await browser.press('/', 'Escape', '/', ...typed);
                await expectText('#flame-matches button', place);
            }
        });

    await pageTest(
        'a search finds what Inverted leaves out', 'paths#direction=inverted', async () => {
            await browser.press('/', ...'basic_string');
            await expectText(
                '#flame-matches', /^100 KiB \(33.3%\) in 1 site · 1 .* only in Top down$/);
            assert.ok(await isPainted(0.6, 1, '--match'));
            await browser.press('Enter');
            await expectBox('greet');
        });

    for (const screen of [{width: 1280, height: 500}, {width: 390, height: 600}]) {
        await pageTest(`the selection stays in sight at ${screen.width} px`, 'paths', async () => {
            const deepest = 65;
            await browser.press('/', ...'bottom', 'Enter');
            await expectBox('bottom');
            assert.ok(await isInSight(deepest));
            await browser.press('Escape', 'Escape');
            await browser.run(() => scrollTo(0, 0));
            await browser.press('ArrowDown', 'ArrowRight', ...Array(20).fill('ArrowDown'));
            await expectBox('descend');
            assert.ok(await isInSight(21));
        }, screen);
    }

    await pageTest('a double click zooms once', 'server', async () => {
        await browser.doubleClick(...boxAt(0.8, 2));
        await expectText('#sites-scope-name', 'load_table');
        // In a tall graph the zoom scrolls, which puts another box under the pointer.
        await browser.open(browser.path.replace('server', 'large'));
        await browser.hover(...boxAt(0.3, 12));
        const name = await browser.text('#flame-name code');
        await browser.doubleClick(...boxAt(0.3, 12));
        await expectText('#sites-scope-name', name);
        assert.equal((await browser.address()).split('zoom=')[1].split('.').length, 12);
    });

    await pageTest('a phone opens on the graph, with nothing over it', 'paths', async () => {
        for (const depth of [0, 4, 8])
            assert.ok(await isInSight(depth));
    }, PHONE);

    await pageTest('the theme follows the system until it is switched', 'server', async () => {
        const background = () => browser.run(() => getComputedStyle(document.body).backgroundColor);
        assert.equal(await background(), 'rgb(14, 17, 22)');
        await browser.press('t');
        assert.equal(await background(), 'rgb(244, 245, 247)');
        assert.ok(await isPainted(0.5, 1, '--module-0'));
    });

    await pageTest(
        'one of 50,000 sites can be found, though too narrow to draw', 'large', async () => {
            await browser.press('/', ...'leaf_31337');
            await expectText('#flame-matches', '1 KiB (<0.1%) in 1 site');
            await browser.press('Enter');
            await expectBox('leaf_31337', /^1 KiB/);
            await browser.press('Escape', 'Escape');
            await browser.click('#sites th:nth-child(5) button');
            assert.deepEqual((await rowNames('#sites')).slice(0, 2), ['leaf_1', 'leaf_50000']);
            await expectText('#sites .pager span', '1–15 of 50,000');
            await browser.tabTo('#sites .opener');
            await browser.press(...Array(15).fill('ArrowDown'));
            await expectText('#sites .pager span', '16–30 of 50,000');
            await expectText(':focus code', 'leaf_49986');
            assert.ok(await browser.run(() => document.querySelectorAll('*').length) < 2000);
        });
}
