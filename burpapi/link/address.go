package link

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"belay/internal/lazyregexp"
	"belay/internal/userfile"
)

// Scheme starts the line that the extension shows, and a burp.url that names one running Burp.
const Scheme = "belay://"

var (
	linePattern = lazyregexp.New(`(?i)` + Scheme + `([0-9a-f]{64})@(?:127\.0\.0\.1|localhost):([1-9]\d{0,4})\b`)

	errBadLine = errors.New("that is not the extension's line; copy it from Burp's settings, under Extensions, belay. " +
		"It starts with " + Scheme + " and names 127.0.0.1, so reach another machine through a tunnel")
)

// An address is where one Burp's extension listens, or once did, and the token that it knows.
type address struct {
	port  uint16
	token []byte
}

func parseLine(line string) (address, error) {
	parts := linePattern().FindStringSubmatch(line)
	if parts == nil {
		return address{}, errBadLine
	}
	token, badToken := hex.DecodeString(parts[1])
	port, badPort := strconv.ParseUint(parts[2], 10, 16)
	if cmp.Or(badToken, badPort) != nil {
		return address{}, errBadLine
	}
	return address{uint16(port), token}, nil
}

func (a address) hostPort() string { return fmt.Sprint("127.0.0.1:", a.port) }

// url is the burp.url that chooses this Burp. It holds no token.
func (a address) url() string { return Scheme + a.hostPort() }

// Save keeps a line from the extension's settings in a folder, as the extension itself does on its own machine.
// It returns the burp.url of that Burp.
func Save(folder, line string) (url string, err error) {
	a, err := parseLine(line)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(folder, fmt.Sprint(a.port, ".link"))
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return a.url(), userfile.WriteNew(path, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%s%x@%s\n", Scheme, a.token, a.hostPort())
		return err
	})
}

// addressesIn returns the address in each link file of a folder, and what is wrong with the files that have none.
func addressesIn(folder string) (found []address, faults error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".link" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		a, err := readAddress(path)
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s %w; delete it, and load the extension again in Burp", path, err))
			continue
		}
		found = append(found, a)
	}
	return found, faults
}

func readAddress(path string) (address, error) {
	info, err := os.Stat(path)
	if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return address{}, errors.New("is open to other users, who could pose as Burp with its token")
	}
	line, err := userfile.Read(path)
	if err != nil {
		return address{}, errors.New("cannot be read")
	}
	a, err := parseLine(string(line))
	if err != nil {
		return address{}, errors.New("does not hold the extension's line")
	}
	return a, nil
}
