package lab

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A recorder is a transport that keeps each exchange, and adds the secrets that it issues to a truth.
type recorder struct {
	next    http.RoundTripper
	issued  []Pattern
	truth   *Truth
	entries []harEntry
}

// RoundTrip implements http.RoundTripper.
func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	started := time.Now()
	sent, err := bodyOf(request)
	if err != nil {
		return nil, err
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	received, err := readAndClose(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(received))
	r.entries = append(r.entries, newHAREntry(started, request, sent, response, received))
	if isAsset(response.Header) {
		return response, r.addSecrets(response.Header, nil) // a script that the application renders can set a cookie
	}
	return response, r.addSecrets(response.Header, received)
}

func (r *recorder) addSecrets(header http.Header, body []byte) error {
	var head strings.Builder
	if err := header.Write(&head); err != nil {
		return err
	}
	response := head.String() + string(body)
	for _, pattern := range r.issued {
		for _, secret := range pattern.secretsIn(response) {
			r.truth.addSecret(secret)
		}
	}
	return nil
}

// pagesShowing returns the path and query of each fetched page that holds a text, once.
func (r *recorder) pagesShowing(text string) (addresses []string) {
	for _, entry := range r.entries {
		body := entry.Response.Body
		shows := strings.HasPrefix(body.Type, "text/html") && strings.Contains(body.Text, text)
		fetched := entry.Request.Method == http.MethodGet && entry.Response.Status == http.StatusOK
		if address, err := url.Parse(entry.Request.URL); err == nil && fetched && shows {
			addresses = appendNew(addresses, address.RequestURI())
		}
	}
	return addresses
}

// isAsset reports whether a response is a script or a style sheet, which is the same for every user.
func isAsset(header http.Header) bool {
	contentType := header.Get("Content-Type")
	return strings.Contains(contentType, "javascript") || strings.HasPrefix(contentType, "text/css")
}

// bodyOf returns a copy of a request's body.
func bodyOf(request *http.Request) ([]byte, error) {
	if request.GetBody == nil || request.Body == nil {
		return nil, nil
	}
	body, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	return readAndClose(body)
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	data, err := io.ReadAll(body)
	return data, errors.Join(err, body.Close())
}
