package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
	"belay/internal/userfile"
)

const (
	folderPrefix = "belay-cli-"
	systemFile   = "system.md"
)

// A workspace is the private folder and the environment in which a coding CLI gives one reply.
type workspace struct {
	codingCLI
	root    string
	key     string
	oneShot bool     // see backend.Request
	env     []string // a later value of a variable wins
	err     error    // collects the failures of setting up the folder; run reports them
}

// inheritedEnv returns those of belay's variables that any program needs to start and to reach its service, and
// those that match the patterns in more.
func inheritedEnv(more []string) []string {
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

// setUp makes the folders, files and variables that every CLI gets.
func (w *workspace) setUp(system string) {
	w.env = inheritedEnv(w.inherits)
	// Gemini CLI searches parent folders for .env and GEMINI.md. An empty .env and a .git folder stop both searches.
	for _, dir := range []string{"home", "tmp", "work/.git"} {
		w.mkdir(w.path(dir))
	}
	w.write("work/.env", "")
	w.write(systemFile, system)
	w.setEnv(w.path("tmp"), "TMPDIR", "TMP", "TEMP")
}

func (w *workspace) path(name string) string { return filepath.Join(w.root, name) }

func (w *workspace) mkdir(dir string) { w.err = errors.Join(w.err, os.MkdirAll(dir, 0o700)) }

// write makes a file in the workspace, and returns its path.
func (w *workspace) write(name, content string) string {
	w.mkdir(filepath.Dir(w.path(name)))
	w.err = errors.Join(w.err, os.WriteFile(w.path(name), []byte(content), 0o600))
	return w.path(name)
}

// linkLogin links the tester's stored login into dir of the workspace, and reports whether it did. It does nothing
// if there is no such file or a key is set. A copy would lose the tokens that the CLI renews.
func (w *workspace) linkLogin(login, dir string) bool {
	login, _ = filepath.Abs(login)
	if _, err := os.Stat(login); err != nil || w.key != "" {
		return false
	}
	w.mkdir(w.path(dir))
	w.err = errors.Join(w.err, os.Symlink(login, filepath.Join(w.path(dir), filepath.Base(login))))
	return true
}

// setEnv gives all the named variables one value, unless the value is empty.
func (w *workspace) setEnv(value string, names ...string) {
	for _, name := range names {
		if value != "" {
			w.env = append(w.env, name+"="+value)
		}
	}
}

// withModel adds the model to the arguments. If none is set, the CLI chooses.
func (w *workspace) withModel(args ...string) []string {
	if w.options.Model == "" {
		return args
	}
	return append(args, "--model="+w.options.Model)
}

// run runs the CLI in the workspace.
func (w *workspace) run(
	ctx context.Context, args []string, stdin string, read readFunc, emit func(backend.Delta),
) (backend.Reply, error) {
	if w.err != nil {
		const next = "check TMPDIR, or set a key in the place of a login"
		return backend.Reply{}, fmt.Errorf("the private folder of %s cannot be set up (%w); %s", w.program, w.err, next)
	}
	return invocation{
		Spec: child.Spec{
			Command: slices.Concat(w.options.Command, args),
			Env:     w.env, Dir: w.path("work"), Stdin: strings.NewReader(stdin),
		},
		name: w.program, key: w.key, read: read, checkLog: w.checkLog,
		installHint: "install it with `npm install -g " + w.npmPackage + "`, or set command",
		failureHint: "check model, args and the login (" + w.loginHint + ")",
	}.run(ctx, w.options, emit)
}

// userFolder returns the folder that a variable names, or else its usual place in the tester's home.
func userFolder(variable, usual string) string {
	home, _ := os.UserHomeDir() // Without a home folder there is no login to find.
	return cmp.Or(os.Getenv(variable), filepath.Join(home, usual))
}

// abandonedAfter is far longer than any program needs its folder.
const abandonedAfter = 24 * time.Hour

// newFolder makes the folder of a workspace. It first deletes abandoned ones, which a power failure leaves behind,
// or on Windows a killed belay.
func newFolder() (*userfile.TempFolder, error) {
	removeAbandoned()
	return userfile.NewTempFolder("", folderPrefix)
}

// removeAbandoned ignores errors, because they are about other users' folders and do not hinder the run.
func removeAbandoned() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		// os.MkdirTemp ends a name with digits. A folder with any other name is not belay's.
		suffix, named := strings.CutPrefix(entry.Name(), folderPrefix)
		if !named || suffix == "" || strings.Trim(suffix, "0123456789") != "" || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}
