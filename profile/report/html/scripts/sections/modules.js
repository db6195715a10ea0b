// The modules with frames that have no name, and the build ids by which to find their symbols.

/** @param {Frame[]} frames */
function modulesWithoutNames(frames) {
    const modules =
        frames.flatMap(({isNamed, routine: {module}}) => module && !isNamed ? [module] : []);
    return [...new Set(modules)];
}

/** @param {Snapshot} snapshot */
function showModules({frames}) {
    /** @type {Column<Module>[]} */
    const columns = [
        {title: 'Module', isText: true, key: nameKey, cell: ({path}) => nameLabel({name: path})},
        {
            title: 'Build id',
            key: ({buildId}) => buildId,
            cell: ({buildId}) => buildId ? element('code', {}, buildId) : muted('none'),
        },
    ];
    const rows = modulesWithoutNames(frames);
    const table = new Table({label: 'Modules', rows, columns, sortBy: 0, whenEmpty: ''});
    byId('modules').append(table.element);
    byId('modules').hidden = rows.length === 0;
}
