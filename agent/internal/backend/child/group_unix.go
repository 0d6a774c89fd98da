//go:build unix

package child

import (
	"os/exec"
	"sync"
	"syscall"
)

// watchScript kills its own process group when its input ends, which happens however belay dies. Linux's
// parent-death signal would miss the real program behind an npm launcher.
const watchScript = `trap '' TERM; read -r _; kill -s KILL 0`

// A group is a process group whose leader runs watchScript.
type group struct {
	mu      sync.Mutex
	watcher *exec.Cmd // nil after the kill, when another group may get the same id
}

func startInGroup(cmd *exec.Cmd) (*group, error) {
	watcher := exec.Command("/bin/sh", "-c", watchScript)
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	g := &group{watcher: watcher}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) interrupt() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.watcher != nil {
		_ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGTERM)
	}
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.watcher != nil {
		_ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGKILL)
		_ = g.watcher.Wait()
		g.watcher = nil
	}
}
