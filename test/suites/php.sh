#!/bin/bash
# Runs PHP on malloc, with the extensions that it opens with RTLD_DEEPBIND.
set -euo pipefail

USE_ZEND_ALLOC=0 php -d opcache.enable_cli=1 <<'END'
<?php
mt_srand(1);
$rows = [];
for ($i = 0; $i < 30000; $i++) {
    $name = str_repeat(chr(97 + $i % 26), mt_rand(1, 300));
    $rows[mt_rand(0, 9999)] = ['name' => iconv('UTF-8', 'ASCII//TRANSLIT', "$name é"),
                               'is_word' => ctype_alpha($name)];
}
ksort($rows);
echo count($rows), ' ', md5(gzinflate(gzdeflate(json_encode($rows)))), "\n";
echo count(token_get_all('<?php ' . var_export($rows, true) . ';')), "\n";
echo (new finfo(FILEINFO_MIME_TYPE))->buffer(gzencode('text')), "\n";
echo posix_getpwuid(0)['name'], "\n";
$libc = FFI::cdef('char *strdup(const char *); void free(void *);', 'libc.so.6');
$copy = $libc->strdup('through a handle');
echo FFI::string($copy), "\n";
$libc->free($copy);
END
