//go:build unix

package userfile

import (
	"os"
	"os/exec"
	"syscall"
)

// removerScript deletes a folder when its standard input ends, which happens however belay dies. It deletes the folder
// again a second later, since a program that is being killed may still have written there.
const removerScript = `trap '' HUP INT QUIT TERM TSTP; read -r _; rm -rf -- "$1"; sleep 1; rm -rf -- "$1"`

func removeAfterBelay(path string) (stop func(), err error) {
	remover := exec.Command("/bin/sh", "-c", removerScript, "belay-remover", path)
	remover.Env = []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")}
	remover.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := remover.StdinPipe(); err != nil {
		return nil, err
	}
	if err := remover.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = remover.Process.Kill()
		_ = remover.Wait()
	}, nil
}
