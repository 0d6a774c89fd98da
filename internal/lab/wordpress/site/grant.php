<?php
// Gives bob the capabilities of an author, and those that the arguments name.

require 'www/wp-load.php';

$bob = get_user_by('login', LAB['bob']['username']);
$bob->remove_all_caps();
$bob->set_role('author');
foreach (array_slice($argv, 1) as $capability) {
    $bob->add_cap($capability);
}
