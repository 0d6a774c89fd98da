// Package samples gives tests the files of other people's programs, such as exports and captures of real applications.
// Those are no part of the repository, so a test that asks for one is skipped where it is absent.
package samples

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// folder is where the samples are, beside the checkout.
const folder = "shared"

// Path returns the path of a file or a folder among the samples.
func Path(t testing.TB, name string) string {
	t.Helper()
	checkout, err := os.Getwd()
	for err == nil && !exists(filepath.Join(checkout, "go.mod")) && checkout != filepath.Dir(checkout) {
		checkout = filepath.Dir(checkout)
	}
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(filepath.Dir(checkout), folder, name)
	if !exists(path) {
		t.Skipf("the sample %s is not on this machine", name)
	}
	return path
}

// Read returns a file among the samples. If its folder is there, the file must be too.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(Path(t, filepath.Dir(name)), filepath.Base(name)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Capture returns the HAR file of a real application, such as "gitea".
func Capture(t testing.TB, application string) []byte {
	t.Helper()
	packed := Path(t, "real/"+application+".har.xz")
	if _, err := exec.LookPath("xz"); err != nil {
		t.Skip("xz is not on the PATH")
	}
	har, err := exec.CommandContext(t.Context(), "xz", "--decompress", "--stdout", packed).Output()
	if err != nil {
		t.Fatal(err)
	}
	return har
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
