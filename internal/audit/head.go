package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// headSize is fixed and within one sector, so that a head replaces the last in one step.
const headSize = 256

// A head says where the log ends.
type head struct {
	Version int    `json:"v"`
	Seq     int64  `json:"seq"`
	Size    int64  `json:"size"` // of the current file; another size makes the writer read it
	Last    string `json:"prev"`
}

func headAt(last link, size int64) head { return head{version, last.seq, size, last.mac} }

func (h head) link() link { return link{seq: h.Seq, mac: h.Last} }

var errNewer = &stateError{"the log was written by a newer belay; update this one"}

// openHead returns a *stateError unless data is a head that the key's holder wrote.
func (f folder) openHead(s signer, data []byte) (h head, err error) {
	data = bare(data)
	problem := "is missing"
	if len(data) > 0 {
		err = json.Unmarshal(data, &h)
		problem = "was edited, or is another log's"
	}
	if _, genuine := s.check(headLabel, data); genuine && err == nil {
		return h, nil
	}
	if h.Version > version {
		return head{}, errNewer
	}
	return head{}, &stateError{fmt.Sprintf("the head %s %s, so a cut at the log's end cannot be ruled out; restore it, or %s", f.path(headName), problem, StartAnew)}
}

func (f folder) writeHead(s signer, h head) error {
	line, _, err := s.sign(headLabel, h)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(headName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-*s\n", headSize-1, bytes.TrimSpace(line))
	return errors.Join(err, file.Close())
}
