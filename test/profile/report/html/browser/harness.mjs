// One browser for all the tests, and the ways in which they read the page.

import assert from 'node:assert/strict';
import process from 'node:process';
import {test} from 'node:test';

import {Browser} from './chromium.mjs';

export const browser = new Browser();

/**
 * A test that starts on a fresh copy of an example's page, and fails if the page throws, logs an
 * error or loads anything.
 * @param {string} name
 * @param {string} example
 * @param {() => Promise<void>} body
 * @param {Parameters<Browser['open']>[1]} screen
 */
export async function pageTest(name, example, body, screen = {}) {
    await test(name, async () => {
        browser.complaints = [];
        await browser.open(`${process.env.PAGES}/${example}.html`, screen);
        await body();
        assert.deepEqual(browser.complaints, []);
    });
}

/** @param {string} selector @param {string | RegExp} expected */
export async function expectText(selector, expected) {
    const text = await browser.text(selector);
    if (expected instanceof RegExp)
        assert.match(text, expected);
    else
        assert.equal(text, expected);
}

/** @param {string} section */
export function rowNames(section) {
    return browser.texts(`${section} .opener code`);
}

/** @param {string} view */
export function chooseView(view) {
    return browser.click(`input[value="${view}"]`);
}
