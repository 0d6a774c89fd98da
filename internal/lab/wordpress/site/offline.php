<?php
// A plugin that fits WordPress to loopback: it reaches no host, and keeps its mail in a file.

// WP_HTTP_BLOCK_EXTERNAL still lets WordPress look up its own host name.
add_filter('pre_http_request', fn(): WP_Error => new WP_Error('offline', 'The lab is offline.'));

foreach (['core', 'plugins', 'themes'] as $part) {
    remove_action('admin_init', "_maybe_update_$part");
}

add_filter('pre_wp_mail', function (?bool $sent, array $mail): bool {
    return file_put_contents(LAB_FOLDER . '/mail.txt', $mail['message'] . "\n", FILE_APPEND) !== false;
}, 10, 2);

// Every user comes from loopback, so two comments in a row are no flood.
add_filter('comment_flood_filter', '__return_false', 20);
