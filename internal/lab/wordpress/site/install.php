<?php
// Makes the database, the site and its two users. It runs in the lab's folder.

(new mysqli('localhost', 'blog', socket: getcwd() . '/mariadb.sock'))->query('CREATE DATABASE blog');

// This replaces WordPress's sample post and comment, whose author would be a person that the truth does not list.
function wp_install_defaults(int $user_id): void
{
    wp_insert_term('News', 'category');
}

define('WP_INSTALLING', true);
require 'www/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

['alice' => $alice, 'bob' => $bob] = LAB;
wp_install('Company news', $alice['username'], $alice['email'], true, '', $alice['password']);
wp_insert_user([
    'user_login' => $bob['username'], 'user_pass' => $bob['password'], 'user_email' => $bob['email'], 'role' => 'author',
]);
update_option('default_pingback_flag', 0);
