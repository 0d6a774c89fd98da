package config

import (
	"os/exec"
	"syscall"
)

// killWithParent makes the program end with belay, even after a kill -9. The program gets no process group of its own,
// because that would keep it from asking for a passphrase on the terminal.
func killWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
