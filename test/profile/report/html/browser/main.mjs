// Runs the page's tests one after another, in the browser that the argument names.

import {testFaults} from './faults_test.mjs';
import {testFlameGraph} from './flame_test.mjs';
import {browser} from './harness.mjs';
import {testScan} from './scan_test.mjs';
import {testSections} from './sections_test.mjs';
import {testState} from './state_test.mjs';

testState()
    .then(testFlameGraph)
    .then(testSections)
    .then(testScan)
    .then(testFaults)
    .finally(() => browser.driver.close());
