package audit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
)

// An ending is where the next record goes.
type ending struct {
	last    link
	size    int64  // of the current file, without scrap
	scrap   []byte // the start of a line that a crash left after the last record
	unended bool   // the last line lacks its line feed
}

// findEnd reads the current file only if it is not as the head left it. It then
// takes on the records that a crash kept out of the head. What the head vouches
// for is never scrap, so the remains of a cut record stay for Verify to find.
func (w *Writer) findEnd(h head) (ending, error) {
	end := ending{last: h.link()}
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
	whole, scrap := splitScrap(data)
	complete := h.Size == 0 // the file has the chain's last record, or is new
	for _, line := range lines(whole) {
		l, genuine := w.signer.check(lineLabel, line)
		if genuine && l.follows(end.last) {
			end.last = l
		}
		complete = genuine && l.mac == end.last.mac
	}
	if complete {
		data, end.scrap = whole, scrap
	}
	end.size, end.unended = int64(len(data)), len(data) > 0 && !bytes.HasSuffix(data, []byte("\n"))
	return end, err
}
