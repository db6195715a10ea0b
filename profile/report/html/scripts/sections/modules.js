// The modules with frames that have no name, and the build ids by which to find their symbols.

/** @param {Frame[]} frames */
function modulesWithoutNames(frames) {
    const modules =
        frames.flatMap(({isNamed, routine: {module}}) => module && !isNamed ? [module] : []);
    return [...new Set(modules)];
}

/** @param {Scope} scope */
function showModules({snapshot: {frames}, search}) {
    /** @type {Column<Module>[]} */
    const columns = [
        {title: 'Module', isText: true, key: nameKey, cell: ({path}) => nameLabel({name: path})},
        {
            title: 'Build id',
            key: ({build_id}) => build_id,
            cell: ({build_id}) => build_id ? element('code', {}, build_id) : muted('none'),
        },
    ];
    const rows = modulesWithoutNames(frames);
    showSearchedTable(
        'modules-table', {label: 'Modules', rows, columns, sortBy: 0, whenEmpty: ''},
        rows.filter((module) => search?.modules.includes(module)));
    byId('modules').hidden = rows.length === 0;
}
