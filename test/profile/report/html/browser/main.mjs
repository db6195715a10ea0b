// Runs the page's tests in one browser, one after another.

import {testFlameGraph} from './flame_test.mjs';
import {browser} from './harness.mjs';
import {testSections} from './sections_test.mjs';

testFlameGraph().then(testSections).finally(() => browser.close());
