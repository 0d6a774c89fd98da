package lab

import "syscall"

// processAttributes makes a program end with the test binary, even if that is killed or times out.
func processAttributes(asNobody bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if asNobody {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}
