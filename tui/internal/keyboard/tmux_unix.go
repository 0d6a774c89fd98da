//go:build unix

package keyboard

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// inTmuxBuffer reports whether one of tmux's buffers holds exactly this input. Nothing else tells a line
// from paste-buffer from the same line and Enter from send-keys: the bytes and their timing are equal.
func inTmuxBuffer(input []byte) bool {
	if os.Getenv("TMUX") == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	list, err := exec.CommandContext(ctx, "tmux", "list-buffers", "-F", "#{buffer_size} #{buffer_name}").Output()
	if err != nil {
		return false
	}
	for line := range strings.SplitSeq(string(list), "\n") {
		name, sameSize := strings.CutPrefix(line, strconv.Itoa(len(input))+" ")
		if !sameSize {
			continue
		}
		text, err := exec.CommandContext(ctx, "tmux", "show-buffer", "-b", name).Output()
		if err == nil && bytes.Equal(bytes.ReplaceAll(text, []byte("\n"), []byte("\r")), input) {
			return true
		}
	}
	return false
}
