package audit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"belay/config"
	"belay/internal/activity"
)

const (
	defaultRollKB = 8 << 10
	// syncDelay is how long a record that is not durable may stay off the disk, and so be lost in a power failure.
	syncDelay = time.Second
)

// A Writer appends to one engagement's log, which other belays may be writing too. It keeps no file open, so it notices
// a file that was moved or deleted. It is safe for concurrent use.
type Writer struct {
	logFolder
	rollAt int64

	mu      sync.Mutex
	key     string
	signer  signer
	last    chainLink   // the last line that this Writer wrote with this key
	syncing *time.Timer // set while records are not yet on the disk
}

// NewWriter returns a Writer. It touches no file until the first Append.
func NewWriter(paths config.Paths, settings config.Audit) *Writer {
	return &Writer{logFolder: logFolder{paths}, rollAt: int64(cmp.Or(settings.RollKB, defaultRollKB)) << 10}
}

// Append writes all of the records or none, and with durable waits until they are on the disk.
func (w *Writer) Append(records []activity.Record, durable bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.appendLocked(records, durable)
	if _, explained := errors.AsType[*stateError](err); err != nil && !explained {
		err = fmt.Errorf("%w; make room on the disk, or let belay write there", err)
	}
	if err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	if !durable && w.syncing == nil {
		w.syncing = time.AfterFunc(syncDelay, func() { _ = w.Sync() }) // a failing disk fails the next write too
	}
	return nil
}

// Sync waits until all that was written is on the disk.
func (w *Writer) Sync() error {
	w.mu.Lock()
	syncing := w.syncing
	w.syncing = nil
	w.mu.Unlock()
	if syncing == nil {
		return nil
	}
	syncing.Stop()
	// A file is missing if the log was rolled just now.
	if err := cmp.Or(w.sync(logName), w.sync(headName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the audit log may not be on the disk: %w", err)
	}
	return nil
}

func (w *Writer) appendLocked(records []activity.Record, durable bool) error {
	if w.key == "" {
		if err := os.MkdirAll(w.paths.Engagement, 0o700); err != nil {
			return err
		}
	}
	unlock, err := w.lock()
	if err != nil {
		return err
	}
	defer unlock()
	h, err := w.readHead()
	if err != nil {
		return err
	}
	end, err := w.findEnd(h)
	if err != nil {
		return err
	}
	// If somebody has put an older copy back, the chain goes on from the newer line, so that Verify finds a gap.
	if end.last.seq < w.last.seq {
		end.last = w.last
	}
	if end.size >= w.rollAt && end.torn == nil {
		end, err = w.roll(end)
		if err != nil {
			return err
		}
	}
	return w.writeRecords(end, records, durable)
}

// readHead returns the head, and starts a log if there is none. It reads the key again if the head does not match it,
// since the tester may have started a new log.
func (w *Writer) readHead() (head, error) {
	data, err := w.read(headName)
	if err != nil {
		return head{}, err
	}
	if w.key != "" {
		if h, err := w.openHead(w.signer, data); err == nil {
			return h, nil
		}
	}
	key, err := w.logFolder.key()
	switch {
	case err != nil:
		return head{}, err
	case key == "":
		return headAt(chainStart(), 0), w.startLog(data)
	}
	w.setKey(key)
	return w.openHead(w.signer, data)
}

func (w *Writer) setKey(key string) {
	if key != w.key {
		w.key = key
		w.signer = newSigner(key)
		w.last = chainLink{}
	}
}

// startLog writes the head before the key, so that a key without a head always means that the head was deleted.
func (w *Writer) startLog(oldHead []byte) error {
	var old head
	if json.Unmarshal(trimLine(oldHead), &old) == nil && old.Seq > 0 || w.hasRecords() {
		return w.errNoKey()
	}
	key := rand.Text() + rand.Text()
	err := w.writeHead(newSigner(key), headAt(chainStart(), 0))
	if err == nil {
		err = w.sync(headName)
	}
	if err == nil {
		_, err = w.keeper().Update(keyName, func(string, error) (string, error) { return key, nil })
	}
	if err == nil {
		w.setKey(key)
	}
	return err
}

// roll renames the current file, so that the next record starts a new one. Wherever a crash stops it, findEnd can go on
// from the state of the files.
func (w *Writer) roll(end logEnd) (logEnd, error) {
	_, highest, err := w.rolledFiles()
	if err := cmp.Or(err, w.sync(logName)); err != nil {
		return end, err
	}
	if err := cmp.Or(w.writeHead(w.signer, headAt(end.last, 0)), w.sync(headName)); err != nil {
		return end, err
	}
	// Windows cannot rename a file that is open. In that case the next write tries again.
	if os.Rename(w.path(logName), w.path(rolledName(highest+1))) == nil {
		end = logEnd{last: end.last}
	}
	return end, nil
}

// writeRecords writes the lines and then the head. If either fails, it removes the lines again.
func (w *Writer) writeRecords(end logEnd, records []activity.Record, durable bool) error {
	data, last, err := w.signRecords(end, records)
	if err != nil {
		return err
	}
	if end.torn != nil {
		if err := os.Truncate(w.path(logName), end.size); err != nil {
			return err
		}
	}
	err = w.appendToFile(data, durable)
	if err == nil {
		err = w.writeHead(w.signer, headAt(last, end.size+int64(len(data))))
	}
	if err != nil {
		_ = os.Truncate(w.path(logName), end.size) // otherwise the next write would find a torn line
		return err
	}
	w.last = last
	if end.size == 0 {
		w.syncFolder()
	}
	return nil
}

func (w *Writer) signRecords(end logEnd, records []activity.Record) (data []byte, last chainLink, err error) {
	if end.lacksLineFeed {
		data = []byte("\n")
	}
	if end.torn != nil {
		tornRecord := activity.Record{
			Time: time.Now(), Kind: activity.Torn, Bytes: len(end.torn), Hash: activity.Hash(string(end.torn)),
		}
		records = append([]activity.Record{tornRecord}, records...)
	}
	last = end.last
	for _, r := range records {
		r.Time = r.Time.UTC()
		line, mac, err := w.signer.sign(lineLabel, Record{Version: version, Seq: last.seq + 1, Record: r, Prev: last.mac})
		if err != nil {
			return nil, last, err
		}
		data = append(data, line...)
		last = chainLink{seq: last.seq + 1, prev: last.mac, mac: mac}
	}
	return data, last, nil
}

func (w *Writer) appendToFile(data []byte, durable bool) error {
	file, err := os.OpenFile(w.path(logName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// A logEnd says where the next record goes.
type logEnd struct {
	last          chainLink
	size          int64  // of the current file, without the torn line
	torn          []byte // the start of a line that a crash left after the last record
	lacksLineFeed bool   // the last line lacks its line feed
}

// findEnd finds where the next record goes. It reads the current file only if the file's size differs from the head's,
// and then takes in the records that a crash kept out of the head. A record that the head covers never counts as torn,
// so the remains of a record that was cut stay for Verify to find.
func (w *Writer) findEnd(h head) (logEnd, error) {
	end := logEnd{last: h.lastLink()}
	switch info, err := os.Stat(w.path(logName)); {
	case errors.Is(err, fs.ErrNotExist):
		return end, nil
	case err != nil:
		return end, err
	case !info.Mode().IsRegular():
		return end, &stateError{w.path(logName) + " is not a plain file; move it away"}
	case info.Size() == h.Size:
		end.size = h.Size
		return end, nil
	}
	data, err := w.read(logName)
	whole, torn := splitTornLine(data)
	complete := h.Size == 0 // the file has the chain's last record, or is new
	for _, line := range numberedLines(whole) {
		l, genuine := w.signer.check(lineLabel, line)
		if genuine && l.follows(end.last) {
			end.last = l
		}
		complete = genuine && l.mac == end.last.mac
	}
	if complete {
		data = whole
		end.torn = torn
	}
	end.size = int64(len(data))
	end.lacksLineFeed = len(data) > 0 && !bytes.HasSuffix(data, []byte("\n"))
	return end, err
}
