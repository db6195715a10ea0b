<?php
// Keeps sessions in a cache that drops the least recently used, and renders a page from each.
$percent = (int) $argv[1];
$capacity = $percent * 120;
mt_srand(1);

function new_session(int $user): array
{
    $basket = [];
    for ($count = mt_rand(1, 8); $count > 0; $count--) {
        $basket[] = ['item' => 'item-' . mt_rand(1, 99999), 'price' => mt_rand(100, 9999)];
    }
    return ['name' => "user $user", 'note' => str_repeat('n', mt_rand(10, 600)), 'basket' => $basket];
}

function render(array $session): string
{
    $lines = array_map(
        fn($line) => sprintf('<li>%s: %d</li>', strtoupper($line['item']), $line['price']),
        $session['basket']
    );
    return "<h1>{$session['name']}</h1><ul>" . implode("\n", $lines) . '</ul>';
}

$cache = [];
$sum = 0;
for ($request = 0; $request < $percent * 1400; $request++) {
    $user = mt_rand(0, mt_rand(0, 4 * $capacity));
    $key = "session:$user";
    $session = $cache[$key] ?? new_session($user);
    if ($request % 8 == 0) {
        $session = json_decode(json_encode($session), true);
    }
    $session['page'] = render($session);
    $sum += strlen($session['page']);
    // An array keeps its keys in the order of insertion, and its cursor stays on the oldest.
    unset($cache[$key]);
    $cache[$key] = $session;
    if (count($cache) > $capacity) {
        unset($cache[key($cache)]);
    }
}
echo $sum, ' ', count($cache), "\n";
