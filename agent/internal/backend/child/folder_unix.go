//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// tidy deletes a folder when its input ends, as it does however belay dies.
// It does so again later, since the program that is being killed may still have written there.
const tidy = `trap '' HUP INT TERM; read -r _; rm -rf -- "$1"; sleep 1; rm -rf -- "$1"`

func removeAfterBelay(path string) (dismiss func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", tidy, "sh", path)
	watcher.Env, watcher.SysProcAttr = []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}, nil
}
