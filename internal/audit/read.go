package audit

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"belay/config"
)

// ErrNoLog says that the engagement has no trace of a log.
var ErrNoLog = errors.New("this engagement has no audit log; to keep one, set enabled = true under [audit] in the settings")

// A Snapshot is the log as it was at one moment. Reading it keeps no writer waiting.
type Snapshot struct {
	logFolder
	files    []string // oldest first, with the current file last
	current  []byte
	head     []byte
	signer   signer
	keyError error // if set, the key is lost, so no line can be checked
}

// Open takes a snapshot. It changes nothing.
func Open(paths config.Paths) (*Snapshot, error) {
	s := &Snapshot{logFolder: logFolder{paths}}
	if !s.exists(keyName) && !s.exists(headName) && !s.hasRecords() {
		return nil, ErrNoLog
	}
	// Only a lock that another belay holds is an error. A copy on a read-only disk cannot be locked, but has no writer
	// either.
	unlock, err := s.lock()
	if _, held := errors.AsType[*stateError](err); held {
		return nil, err
	}
	defer unlock()
	s.files, _, err = s.rolledFiles()
	if err != nil {
		return nil, err
	}
	s.files = append(s.files, logName)
	s.current, err = s.read(logName)
	if err != nil {
		return nil, err
	}
	s.head, err = s.read(headName)
	if err != nil {
		return nil, err
	}
	key, err := s.key()
	s.signer = newSigner(key)
	s.keyError = err
	if key == "" && err == nil {
		s.keyError = s.errNoKey()
	}
	return s, nil
}

func (s *Snapshot) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *Snapshot) content(name string) ([]byte, error) {
	if name == logName {
		return s.current, nil
	}
	return s.read(name)
}

// Each calls visit for each record, in the order of the files. It leaves out lines that belay did not write, unless the
// key is lost.
func (s *Snapshot) Each(visit func(Record) error) error {
	for _, name := range s.files {
		data, err := s.content(name)
		if err != nil {
			return err
		}
		for _, line := range numberedLines(data) {
			if r, ok := s.decode(line); ok {
				if err := visit(r); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Snapshot) decode(line []byte) (r Record, ok bool) {
	_, genuine := s.signer.check(lineLabel, line)
	ok = (genuine || s.keyError != nil) && json.Unmarshal(line, &r) == nil
	return r, ok
}

// Newest returns the last n records that are wanted, oldest first. It reads no further back than it must.
func (s *Snapshot) Newest(n int, wanted func(Record) bool) (found []Record, err error) {
	for i := len(s.files) - 1; i >= 0 && len(found) < n && err == nil; i-- {
		var data []byte
		data, err = s.content(s.files[i])
		var all [][]byte
		for _, line := range numberedLines(data) {
			all = append(all, line)
		}
		for j := len(all) - 1; j >= 0 && len(found) < n; j-- {
			if r, ok := s.decode(all[j]); ok && wanted(r) {
				found = append(found, r)
			}
		}
	}
	slices.Reverse(found)
	return found, err
}
