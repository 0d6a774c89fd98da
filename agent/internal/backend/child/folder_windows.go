package child

// removeAfterBelay leaves the folder to the next NewFolder, as Windows has no shell that is fit to wait for belay's end.
func removeAfterBelay(string) (dismiss func(), err error) { return func() {}, nil }
