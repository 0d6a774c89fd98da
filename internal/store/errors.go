package store

import (
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/store/bodyblob"
)

const writeElsewhere = "set BELAY_HOME to a writable folder, or use --ephemeral"

// An advisedError is a failure of the file or the disk, with the next step for the user.
type advisedError struct {
	error
	step string
}

func (e advisedError) Error() string { return fmt.Sprintf("%v; %s", e.error, e.step) }
func (e advisedError) Unwrap() error { return e.error }

// Failed reports whether err comes from the store's file or its disk.
func Failed(err error) bool {
	_, advised := errors.AsType[advisedError](err)
	return advised
}

// explain adds the next step, once, to the SQLite errors that a user can act on.
func explain(err error) error {
	switch {
	case Failed(err):
	case errors.Is(err, sqlite3.FULL):
		return advisedError{err, "free some disk space and try again"}
	case errors.Is(err, sqlite3.IOERR): // also a quota, and a disk too full for the log's index
		return advisedError{err, "free some disk space, or check the disk and your quota, and try again"}
	case errors.Is(err, sqlite3.READONLY), errors.Is(err, sqlite3.CANTOPEN):
		return advisedError{err, "let belay write to the engagement's folder and files, " + writeElsewhere}
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT):
		return advisedError{err, "move the engagement's " + fileName + "* files away, then restore a backup or start afresh"}
	case errors.Is(err, bodyblob.ErrDamaged):
		return advisedError{err, "restore the engagement from a backup, or delete that exchange with belay forget"}
	case errors.Is(err, sqlite3.BUSY):
		return advisedError{err, "another belay is writing to this engagement, so try again"}
	}
	return err
}
