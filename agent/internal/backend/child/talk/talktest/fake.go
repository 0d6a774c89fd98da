// Package talktest lets a test binary play a program that belay runs.
package talktest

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

const flag = "-play"

// A Script is what the program does in one run.
type Script struct {
	Stdout, Stderr string
	Exit           int
	Hangs          bool
}

// Seen is what the program was given.
type Seen struct {
	Args, Env  []string
	Dir, Stdin string
	Files      map[string]string // in the folder above its own, if that is a private one of belay's
}

// Main plays the next script and exits, if this process is a program of New. Call it first in TestMain.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != flag {
		return
	}
	dir := os.Args[2]
	left, _ := filepath.Glob(filepath.Join(dir, "*.script"))
	var script Script
	load(left[0], &script)
	stdin, _ := io.ReadAll(os.Stdin)
	seen := Seen{Args: os.Args[3:], Env: os.Environ(), Stdin: string(stdin)}
	seen.Dir, _ = os.Getwd()
	seen.Files = files(filepath.Dir(seen.Dir))
	_ = os.Remove(left[0])
	if len(stdin) > 0 {
		save(filepath.Join(dir, "seen"), seen)
	}
	_, _ = fmt.Fprint(os.Stderr, script.Stderr)
	_, _ = fmt.Print(script.Stdout)
	if script.Hangs {
		time.Sleep(time.Minute)
	}
	syscall.Exit(script.Exit) // under the race detector, os.Exit waits for a second
}

func files(root string) map[string]string {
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

// New returns a command that plays one script in each run, and a way to read what the last run with any input was given.
func New(t *testing.T, scripts ...Script) (command []string, seen func() Seen) {
	dir := t.TempDir()
	for i, script := range scripts {
		save(filepath.Join(dir, strconv.Itoa(100+i)+".script"), script)
	}
	return []string{os.Args[0], flag, dir}, func() (seen Seen) {
		load(filepath.Join(dir, "seen"), &seen)
		return seen
	}
}

// Quote returns a text as JSON.
func Quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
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
