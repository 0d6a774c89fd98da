// Package wordpress runs WordPress in the lab, with PHP's built-in server and a MariaDB of its own.
package wordpress

import (
	"embed"
	"os"
	"path/filepath"
	"testing"

	"belay/internal/lab"
)

//go:embed site
var source embed.FS

// An App is a running WordPress.
type App struct {
	*lab.Site
	t      testing.TB
	folder *lab.Folder
	php    string
}

// Start runs a WordPress with no posts, in which alice is the administrator and bob an author, until the test ends.
func Start(t testing.TB) *App {
	t.Helper()
	php, mariadb := lab.Program(t, "php"), lab.Program(t, "/usr/sbin/mariadbd")
	site := lab.NewSite(t, "blog", issuedSecrets())
	folder := lab.NewFolder(t)
	folder.Copy("www", os.DirFS(unpacked(t)))
	folder.Copy(".", source)
	folder.Write("www/wp-config.php", folder.Read("site/wp-config.php"))
	for _, plugin := range []string{"offline.php", "nonces.php"} {
		folder.Write("www/wp-content/mu-plugins/"+plugin, folder.Read("site/"+plugin))
	}
	folder.WriteJSON("lab.json", map[string]any{"url": site.URL, "salt": site.NewKey("salt"), "alice": site.Alice, "bob": site.Bob})
	folder.Run("mkdir", "database")
	folder.DropRoot()

	// Only the folder's owner can reach the socket, so the database needs no accounts.
	socket := folder.Path("mariadb.sock")
	folder.Serve("unix", socket, mariadb, "--no-defaults", "--datadir="+folder.Path("database"), "--socket="+socket,
		"--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0")
	folder.Run(php, "site/install.php")
	folder.Serve("tcp", site.Address, php, "-d", "opcache.enable_cli=1", "-S", site.Address, "-t", "www")
	return &App{Site: site, t: t, folder: folder, php: php}
}

// LogIn returns a browser in which a user has logged in.
func (a *App) LogIn(user lab.User) *lab.Browser {
	a.t.Helper()
	browser := a.NewBrowser()
	browser.Get("/wp-login.php").Submit(lab.Fields{"log": user.Login, "pwd": user.Password, "rememberme": "forever"}).
		Shows("Log Out")
	return browser
}

// unpacked returns the folder in which .ci/install puts WordPress, and skips the test if there is none.
func unpacked(t testing.TB) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	path := filepath.Join(cache, "belay", "wordpress")
	if _, err := os.Stat(path); err != nil {
		t.Skipf("WordPress is not installed; the e2e task installs it: %v", err)
	}
	return path
}

func issuedSecrets() []lab.Pattern {
	// A login cookie is the account's name, a time, the session's token and a signature, with bars between them.
	const loginCookie = `Set-Cookie: wordpress_\w+=\w+%7C\d+%7C`
	return []lab.Pattern{
		lab.NewPattern("session token in a cookie", lab.Credential, loginCookie+`(\w+)%7C`),
		lab.NewPattern("signature of a cookie", lab.Credential, loginCookie+`\w+%7C(\w+)`),
		lab.NewPattern("suggested password", lab.Credential, `data-pw="([^"]+)"`),
		lab.NewPattern("comment preview key", lab.Credential, `moderation-hash=(\w+)`),
	}
}
