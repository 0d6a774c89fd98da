package audit

import (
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
	// syncDelay is how much a power failure can take of the records that nothing waited for.
	syncDelay = time.Second
)

// A Writer adds to one engagement's log, beside any other belay's. It keeps no
// file open, so it sees one that was moved or deleted. It is safe for concurrent use.
type Writer struct {
	folder
	rollAt int64

	mu      sync.Mutex
	key     string
	signer  signer
	last    link        // the last that it wrote with this key
	syncing *time.Timer // set while records are not yet on the disk
}

// NewWriter touches nothing yet.
func NewWriter(paths config.Paths, settings config.Audit) *Writer {
	return &Writer{folder: folder{paths}, rollAt: int64(cmp.Or(settings.RollKB, defaultRollKB)) << 10}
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
	if err := cmp.Or(w.sync(logName), w.sync(headName)); err != nil && !errors.Is(err, fs.ErrNotExist) { // rolled just now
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
	h, err := w.head()
	if err != nil {
		return err
	}
	end, err := w.findEnd(h)
	if err != nil {
		return err
	}
	if end.last.seq < w.last.seq { // somebody has put an older copy back, which must leave a gap
		end.last = w.last
	}
	if end.size >= w.rollAt && end.scrap == nil {
		if end, err = w.roll(end); err != nil {
			return err
		}
	}
	return w.extend(end, records, durable)
}

// head reads the key again if the head does not fit it, since the tester may have started a new log.
func (w *Writer) head() (head, error) {
	data, err := w.read(headName)
	if err != nil {
		return head{}, err
	}
	if w.key != "" {
		if h, err := w.openHead(w.signer, data); err == nil {
			return h, nil
		}
	}
	key, err := w.folder.key()
	switch {
	case err != nil:
		return head{}, err
	case key == "":
		return headAt(origin(), 0), w.begin(data)
	}
	w.use(key)
	return w.openHead(w.signer, data)
}

func (w *Writer) use(key string) {
	if key != w.key {
		w.key, w.signer, w.last = key, newSigner(key), link{}
	}
}

// begin writes the head before the key, so that a key without a head always means that the head was deleted.
func (w *Writer) begin(oldHead []byte) error {
	var old head
	if json.Unmarshal(bare(oldHead), &old) == nil && old.Seq > 0 || w.hasRecords() {
		return w.errNoKey()
	}
	key := rand.Text() + rand.Text()
	err := w.writeHead(newSigner(key), headAt(origin(), 0))
	if err == nil {
		err = w.sync(headName)
	}
	if err == nil {
		_, err = w.keeper().Update(keyName, func(string, error) (string, error) { return key, nil })
	}
	if err == nil {
		w.use(key)
	}
	return err
}

// roll leaves the files in a state that findEnd can go on from, wherever a crash stops it.
func (w *Writer) roll(end ending) (ending, error) {
	_, highest, err := w.rolled()
	if err := cmp.Or(err, w.sync(logName)); err != nil {
		return end, err
	}
	if err := cmp.Or(w.writeHead(w.signer, headAt(end.last, 0)), w.sync(headName)); err != nil {
		return end, err
	}
	// Windows renames no file that is open. The next write tries again.
	if os.Rename(w.path(logName), w.path(rolledName(highest+1))) == nil {
		end = ending{last: end.last}
	}
	return end, nil
}

// extend writes the lines and then the head. If either fails, it takes the lines back.
func (w *Writer) extend(end ending, records []activity.Record, durable bool) error {
	data, last, err := w.chain(end, records)
	if err != nil {
		return err
	}
	if end.scrap != nil {
		if err := os.Truncate(w.path(logName), end.size); err != nil {
			return err
		}
	}
	if err = w.add(data, durable); err == nil {
		err = w.writeHead(w.signer, headAt(last, end.size+int64(len(data))))
	}
	if err != nil {
		_ = os.Truncate(w.path(logName), end.size) // or the next write takes what is left for a tear
		return err
	}
	if w.last = last; end.size == 0 {
		w.syncNames()
	}
	return nil
}

func (w *Writer) chain(end ending, records []activity.Record) (data []byte, last link, err error) {
	if end.unended {
		data = []byte("\n")
	}
	if end.scrap != nil {
		torn := activity.Record{Time: time.Now(), Kind: activity.Torn, Bytes: len(end.scrap), Hash: activity.Hash(string(end.scrap))}
		records = append([]activity.Record{torn}, records...)
	}
	last = end.last
	for _, r := range records {
		r.Time = r.Time.UTC()
		line, mac, err := w.signer.sign(lineLabel, Record{Version: version, Seq: last.seq + 1, Record: r, Prev: last.mac})
		if err != nil {
			return nil, last, err
		}
		data, last = append(data, line...), link{last.seq + 1, last.mac, mac}
	}
	return data, last, nil
}

func (w *Writer) add(data []byte, durable bool) error {
	file, err := os.OpenFile(w.path(logName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && durable {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}
