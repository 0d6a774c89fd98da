package cli

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const systemFile = "system.md"

// A run is the private folder and the environment of one reply.
type run struct {
	cli
	root, key string
	oneShot   bool
	env       []string // a later value wins
	err       error    // from setting up the folder
}

// inherited returns the variables that any program needs to start and to reach its service, and those that match more.
func inherited(more []string) []string {
	patterns := append(strings.Fields(`PATH HOME USER LOGNAME LANG LC_* TZ
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* NODE_EXTRA_CA_CERTS
		DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES`), more...)
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}

func (r *run) furnish(system string) {
	// Gemini CLI looks upwards for .env and GEMINI.md until it meets .env and .git.
	for _, dir := range []string{"home", "tmp", "work/.git"} {
		r.mkdir(r.path(dir))
	}
	r.write("work/.env", "")
	r.write(systemFile, system)
	r.set(r.path("tmp"), "TMPDIR", "TMP", "TEMP")
}

func (r *run) path(name string) string { return filepath.Join(r.root, name) }

func (r *run) mkdir(dir string) { r.err = errors.Join(r.err, os.MkdirAll(dir, 0o700)) }

// write returns the file's path.
func (r *run) write(name, content string) string {
	r.mkdir(filepath.Dir(r.path(name)))
	r.err = errors.Join(r.err, os.WriteFile(r.path(name), []byte(content), 0o600))
	return r.path(name)
}

// lend links a login into a private folder, if there is one and no key is set.
// A copy would lose the tokens that the CLI renews.
func (r *run) lend(login, dir string) bool {
	login, _ = filepath.Abs(login)
	if _, err := os.Stat(login); err != nil || r.key != "" {
		return false
	}
	r.mkdir(r.path(dir))
	r.err = errors.Join(r.err, os.Symlink(login, filepath.Join(r.path(dir), filepath.Base(login))))
	return true
}

// set gives each variable a value, unless that is empty.
func (r *run) set(value string, names ...string) {
	for _, name := range names {
		if value != "" {
			r.env = append(r.env, name+"="+value)
		}
	}
}

// withModel leaves the model to the CLI if none is set.
func (r *run) withModel(args ...string) []string {
	if r.o.Model == "" {
		return args
	}
	return append(args, "--model="+r.o.Model)
}

// testers returns the folder that a variable names, or else its usual place in the tester's home.
func testers(variable, usual string) string {
	home, _ := os.UserHomeDir() // without one there is no login to find
	return cmp.Or(os.Getenv(variable), filepath.Join(home, usual))
}
