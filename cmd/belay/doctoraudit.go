package main

import (
	"errors"

	"belay/internal/audit"
	"belay/internal/engagement"
)

// checkAudit also verifies a log that was switched off, since its chain goes on when it is on again.
func (d *doctor) checkAudit(options engagement.Options) (string, error) {
	if d.inMemory() {
		return "off, as --ephemeral and --demo write nothing", nil
	}
	state := "off"
	if options.Settings.Audit.Enabled {
		state = "on and writable"
		// Adding no record takes every step of a real write.
		if err := audit.NewWriter(options.Paths, options.Settings.Audit).Append(nil, true); err != nil {
			return "", err
		}
	}
	log, err := audit.Open(options.Paths)
	if errors.Is(err, audit.ErrNoLog) {
		return "off; to keep a log, set enabled = true under [audit]", nil
	}
	if err != nil {
		return "", err
	}
	verdict, err := log.Verify()
	if err == nil && !verdict.Intact {
		err = errors.New(verdict.String() + "; restore a backup, or " + audit.StartAnew)
	}
	return state + "; " + verdict.String(), err
}
