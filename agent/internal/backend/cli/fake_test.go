package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const playFlag = "-play"

func TestMain(m *testing.M) {
	playScriptIfAsked()
	m.Run()
}

// A script is what a fake program does in one run.
type script struct {
	Stdout, Stderr string
	Exit           int
	Hangs          bool
}

// A programInput is what a fake program was given.
type programInput struct {
	Args, Env  []string
	Dir, Stdin string
	Files      map[string]string // in the folder above its own, if that is a private one of belay's
}

// playScriptIfAsked plays the next script and exits, if the test binary was started as a fake program.
func playScriptIfAsked() {
	if len(os.Args) < 3 || os.Args[1] != playFlag {
		return
	}
	dir := os.Args[2]
	left, _ := filepath.Glob(filepath.Join(dir, "*.script"))
	var next script
	load(left[0], &next)
	stdin, _ := io.ReadAll(os.Stdin)
	seen := programInput{Args: os.Args[3:], Env: os.Environ(), Stdin: string(stdin)}
	seen.Dir, _ = os.Getwd()
	seen.Files = readFiles(filepath.Dir(seen.Dir))
	_ = os.Remove(left[0])
	if len(stdin) > 0 {
		save(filepath.Join(dir, "seen"), seen)
	}
	_, _ = fmt.Fprint(os.Stderr, next.Stderr)
	_, _ = fmt.Print(next.Stdout)
	if next.Hangs {
		time.Sleep(time.Minute)
	}
	syscall.Exit(next.Exit) // Under the race detector, os.Exit would wait for a second.
}

func readFiles(root string) map[string]string {
	found := map[string]string{}
	if strings.HasPrefix(filepath.Base(root), "belay-") {
		_ = filepath.WalkDir(root, func(path string, _ os.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			found[filepath.ToSlash(strings.TrimPrefix(path, root))] = string(content)
			return nil
		})
	}
	return found
}

// fakeProgram returns a command that plays one script in each run, and a function that returns what the last run
// with any input was given.
func fakeProgram(t *testing.T, scripts ...script) (command []string, seen func() programInput) {
	dir := t.TempDir()
	for i, next := range scripts {
		save(filepath.Join(dir, strconv.Itoa(100+i)+".script"), next)
	}
	return []string{os.Args[0], playFlag, dir}, func() (seen programInput) {
		load(filepath.Join(dir, "seen"), &seen)
		return seen
	}
}

func save(path string, value any) {
	data, _ := json.Marshal(value)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		panic(err)
	}
}

// load leaves value alone while the file is missing or half written.
func load(path string, value any) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, value)
}
