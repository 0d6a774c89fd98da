<?php
// Gives bob the capabilities that the arguments name.

require 'www/wp-load.php';

$bob = get_user_by('login', LAB['bob']['username']);
foreach (array_slice($argv, 1) as $capability) {
    $bob->add_cap($capability);
}
