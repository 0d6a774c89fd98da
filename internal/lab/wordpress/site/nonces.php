<?php
// A plugin that lists every nonce in a file, since pages put them in too many places to find them all there.

// WordPress has no hook for a new nonce, but it asks for the lifetime of each. That is the moment to make the same one again.
add_filter('nonce_life', function (int $lifetime, string|int|null $action = -1): int {
    static $listing = false;
    if (!$listing) {
        $listing = true;
        file_put_contents(LAB_FOLDER . '/nonces.txt', wp_create_nonce($action) . "\n", FILE_APPEND);
        $listing = false;
    }
    return $lifetime;
}, 10, 2);
