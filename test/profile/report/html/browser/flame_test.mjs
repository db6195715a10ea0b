// The flame graph, by mouse and by keyboard. programs/example_page.c has the figures.

import assert from 'node:assert/strict';

import {browser, chooseView, expectText, pageTest, rowNames} from './harness.mjs';

const ROW_HEIGHT = 20;

/** @param {number} across @param {number} depth @returns {[string, number, number]} */
function boxAt(across, depth) {
    return ['#flame-canvas', across, (depth + 0.5) * ROW_HEIGHT];
}

/** @param {string} name @param {RegExp} [figures] */
async function expectBox(name, figures = /./) {
    await expectText('#flame-name code', name);
    await expectText('#flame-figures', figures);
}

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
        await chooseView('atPeak');
        await expectBox('serve', /^550 KiB live at the peak/);
        await chooseView('allocated');
        await expectBox('serve', /^9.07 MiB allocated/);
        await browser.click(...boxAt(0.1, 3));
        await expectBox('reply');
        await chooseView('live');
        await expectBox('serve', /^650 KiB live/);
    });

    await pageTest('growth shows what shrank beside what grew', 'server', async () => {
        await chooseView('change');
        await expectBox('all', /^−250 KiB · grew 350 KiB, shrank 600 KiB/);
        assert.ok(await isPainted(0.3, 2, '--shrank-fill'));
        assert.ok(await isPainted(0.8, 2, '--grew-fill'));
        await browser.hover(...boxAt(0.3, 2));
        await expectBox('load_table', /^−600 KiB/);
    });

    await pageTest('margins add up as the library adds them', 'real_rate_16k', async () => {
        await chooseView('allocated');
        const total = (await browser.texts('.figure'))[2];
        assert.match(total, /±/);
        await expectBox('all', new RegExp(`^${total} allocated .* 2 sites`));
    });

    await pageTest('the inverted graph starts from what allocated', 'server', async () => {
        await chooseView('inverted');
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
                 ['/(/', /^No match$/], ['t1', /^No match$/]]) {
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

    await pageTest('a box lists its sites in the table', 'server', async () => {
        await chooseView('allocated');
        await browser.click(...boxAt(0.1, 2));
        await browser.click('#flame-list');
        assert.deepEqual(await rowNames('#sites'), ['reply', 'cache_insert', 'operator[]']);
        await browser.click('#sites-scope');
        assert.equal((await rowNames('#sites')).length, 5);
    });

    await pageTest('the theme follows the system until it is switched', 'server', async () => {
        const background = () => browser.run(() => getComputedStyle(document.body).backgroundColor);
        assert.equal(await background(), 'rgb(14, 17, 22)');
        await browser.press('t');
        assert.equal(await background(), 'rgb(244, 245, 247)');
        assert.ok(await isPainted(0.5, 1, '--module-0'));
    }, {scheme: 'dark'});

    await pageTest(
        'one of 50,000 sites can be found, though too narrow to draw', 'large', async () => {
            await browser.press('/', ...'leaf_31337');
            await expectText('#flame-matches', '1 KiB (<0.1%) in 1 site');
            await browser.press('Enter');
            await expectBox('leaf_31337', /^1 KiB/);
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
