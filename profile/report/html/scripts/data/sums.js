// The snapshot has the sums of every line, type and thread. These are the sums that a user makes
// up: a box of the graph, the matches of a search, or the rows of other pages.

/**
 * The rule of profile/support/usage.c: the squares of margins add, but an allowance counts once.
 * @param {Amount[]} amounts
 * @param {Usage[]} [owners] Those of the amounts, which have the allowances.
 */
function sumOfAmounts(amounts, owners) {
    /** @type {Amount} */
    const sum = {...NOTHING, ceiling: amounts.find(({ceiling}) => ceiling)?.ceiling};
    /** @type {(a: number, b: number, shared: number) => number} */
    const widen = (a, b, shared) => Math.sqrt(a * a + b * b - Math.min(a, b, shared) ** 2);
    let [bytesAllowed, countAllowed] = [0, 0];
    amounts.forEach((amount, index) => {
        const {bytes_allowance, count_allowance} = owners ? owners[index] : NO_USAGE;
        sum.bytes += amount.bytes;
        sum.count += amount.count;
        sum.samples += amount.samples;
        sum.bytes_margin =
            widen(sum.bytes_margin, amount.bytes_margin, Math.min(bytesAllowed, bytes_allowance));
        sum.count_margin =
            widen(sum.count_margin, amount.count_margin, Math.min(countAllowed, count_allowance));
        bytesAllowed = Math.max(bytesAllowed, bytes_allowance);
        countAllowed = Math.max(countAllowed, count_allowance);
    });
    return sum;
}

/**
 * Rows that are all of a sum which the snapshot has get that sum, so no amount has two margins.
 * @param {HasUsage[]} rows
 * @param {Measure} measure
 */
function sumOfRows(rows, measure) {
    if (rows.length <= 1)
        return rows[0]?.usage[measure] || NOTHING;
    const usages = rows.map(({usage}) => usage);
    const sum = sumOfAmounts(usages.map((usage) => usage[measure]), usages);
    const whole = rows[0].wholes.find(
        (usage) => usage[measure].samples === sum.samples &&
            Math.abs(usage[measure].bytes - sum.bytes) <= rows.length / 2 &&
            rows.every(({wholes}) => wholes.includes(usage)));
    return whole ? whole[measure] : sum;
}

/** @param {Site[]} sites Of one line. @returns {Usage} */
function sumOfUsages(sites) {
    /** @type {(field: keyof typeof NO_FIGURES, pick: typeof Math.min) => number} */
    const extreme = (field, pick) =>
        sites.reduce((best, {usage}) => pick(best || usage[field], usage[field] || best), 0);
    /** @type {(figure: (usage: Usage) => number) => number} */
    const add = (figure) => sites.reduce((sum, {usage}) => sum + figure(usage), 0);
    /** @type {(field: 'mean_age' | 'mean_lifetime', weight: (usage: Usage) => number) => number} */
    const mean = (field, weight) => add((usage) => usage[field] * weight(usage)) / add(weight) || 0;
    return {
        ...NO_USAGE,
        ...Object.fromEntries(MEASURES.map((measure) => [measure, sumOfRows(sites, measure)])),
        smallest_live: extreme('smallest_live', Math.min),
        largest_live: extreme('largest_live', Math.max),
        smallest_allocated: extreme('smallest_allocated', Math.min),
        largest_allocated: extreme('largest_allocated', Math.max),
        mean_lifetime:
            mean('mean_lifetime', ({allocated, live}) => Math.max(0, allocated.count - live.count)),
        mean_age: mean('mean_age', ({live}) => live.count),
        oldest_age: extreme('oldest_age', Math.max),
        untouched: add(({untouched}) => untouched),
    };
}

/** @param {Site} site @returns {Line} */
function siteAsLine(site) {
    return {...site, sites: [site]};
}

/**
 * A line lists its sites that have some of the measure, and is called after the largest. Its
 * figures are of all its chosen sites, so that they are the same in every view.
 * @param {Line[]} lines
 * @param {Measure} measure
 * @param {(site: Site) => boolean} isChosen
 * @returns {Line[]}
 */
function linesOf(lines, measure, isChosen = () => true) {
    const bytes = (/** @type {Site} */ site) => site.usage[measure].bytes;
    return lines.flatMap((line) => {
        const chosen = line.sites.filter(isChosen);
        const sites = chosen.filter(bytes).sort((a, b) => bytes(b) - bytes(a));
        if (sites.length === 0)
            return [];
        const usage = chosen.length === line.sites.length ? line.usage :
            chosen.length === 1                           ? chosen[0].usage :
                                                            sumOfUsages(chosen);
        return [{...sites[0], usage, sites}];
    });
}
