<?php
// WordPress's settings in the lab. This file is copied into www, one level below the lab's folder.

define('LAB_FOLDER', dirname(__DIR__));
define('LAB', json_decode(file_get_contents(LAB_FOLDER . '/lab.json'), true));

define('DB_HOST', 'localhost:' . LAB_FOLDER . '/mariadb.sock');
define('DB_NAME', 'blog');
define('DB_USER', 'blog');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
$table_prefix = 'wp_';

define('WP_HOME', LAB['url']);
define('WP_SITEURL', LAB['url']);
define('SECRET_KEY', LAB['salt']);
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('WP_ENVIRONMENT_TYPE', 'local'); // allows application passwords without TLS

define('WP_HTTP_BLOCK_EXTERNAL', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('DISABLE_WP_CRON', true);

require_once ABSPATH . 'wp-settings.php';
