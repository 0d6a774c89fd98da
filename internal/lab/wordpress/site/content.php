<?php
// Makes what is there before the session for an access test. The Go code knows the posts by their ids.
// alice shares the two blocks with all who write, as WordPress does with each reusable block.

require 'www/wp-load.php';

[$alice, $bob] = [1, 2];
foreach ([
    [11, $alice, 'post', 'publish', 'Opening hours in spring', 'From March we open at eight, and close at six.'],
    [12, $alice, 'post', 'private', 'Budget for the new branch', 'The fitting costs 48,000, and the rent is still open.'],
    [13, $alice, 'post', 'private', 'Who leaves in June', 'Two people in sales have handed in their notice.'],
    [14, $alice, 'post', 'draft', 'New prices', 'All plans rise by eight percent in the autumn.'],
    [15, $alice, 'post', 'draft', 'Old announcement', 'The car park is closed this week.'],
    [21, $bob, 'post', 'publish', 'Notes from the workshop', 'We tried three kinds of glue, and the cheapest held best.'],
    [22, $bob, 'post', 'private', 'Ideas for later', 'A series on old tools, with one photograph each.'],
    [23, $bob, 'post', 'draft', 'A visit to the sawmill', 'The blades are changed twice in every shift.'],
    [31, $alice, 'page', 'private', 'Minutes of the board', 'The board agreed to sell the old depot.'],
    [41, $alice, 'wp_block', 'publish', 'Signature', 'With kind regards from all of us at the shop.'],
    [42, $alice, 'wp_block', 'publish', 'Disclaimer', 'Prices include tax, and may change without notice.'],
] as [$id, $author, $type, $status, $title, $text]) {
    wp_insert_post([
        'import_id' => $id, 'post_author' => $author, 'post_type' => $type, 'post_status' => $status,
        'post_title' => $title, 'post_content' => $text,
    ]);
}
wp_save_post_revision(12);
wp_insert_comment([
    'comment_post_ID' => 11, 'user_id' => $bob, 'comment_author' => 'bob', 'comment_content' => 'We are closed on the first of May.',
]);
