package contract

// The host asks for memory in the middle of a call to it, and until it has that memory the guest may call no import.
// Go's allocator may start the garbage collector, which reads the clock; so answers go to a fixed buffer.

import "unsafe"

// words holds a result of the canonical ABI.
type words [3]uint32

var (
	// answer is global because a goroutine's stack may move while the host holds the pointer.
	answer words

	// inbox has room for the WASI adapter's two pages, which it takes as a call starts and never gives
	// back, and then for any object that etcd takes. Pages that nothing touches cost nothing.
	inbox     [(128<<10 + 2<<20) / 8]uint64
	inboxUsed uint32
	// latest is the memory that the host asked for last, and latestStart the size of the inbox before that.
	latest      []byte
	latestStart uint32
	// overflow keeps what did not fit the inbox from the garbage collector, as one answer may have many parts.
	overflow [][]byte
)

//go:wasmimport wasi_snapshot_preview1 args_sizes_get
func argumentSizes(count, size *uint32) uint32

// startAdapter has the WASI adapter take its pages now. It does so on its first use, which in a snapshot could be in
// the middle of a garbage collection, or while the inbox holds an answer.
func startAdapter() {
	argumentSizes(&answer[0], &answer[1])
}

//go:wasmimport wasi_snapshot_preview1 adapter_monotonic_clock_set_paused
func pauseClock(paused bool)

// The host knows each size beforehand, so it never resizes, and no type of the contract aligns to more than 8 bytes.
//
//go:wasmexport cabi_realloc
func allocate(_, _, _, size uint32) unsafe.Pointer {
	latestStart = inboxUsed
	if length := size/8 + 1; length <= uint32(len(inbox))-inboxUsed {
		latest = unsafe.Slice((*byte)(unsafe.Pointer(&inbox[inboxUsed])), size)
		inboxUsed += length
	} else {
		pauseClock(true)
		latest = make([]byte, size+1)
		overflow = append(overflow, latest)
		pauseClock(false)
	}
	return unsafe.Pointer(unsafe.SliceData(latest))
}

// take returns the bytes of the string or list that the host has just written. They last until the next call to it.
func take(size uint32) []byte {
	if size == 0 {
		return nil
	}
	inboxUsed, overflow = latestStart, nil
	return latest[:size]
}

// takeStrings returns the list of strings that the host has just written, from where the inbox had the size start.
func takeStrings(address, count, start uint32) []string {
	var texts []string
	for _, span := range unsafe.Slice((*[2]uint32)(unsafe.Add(nil, address)), count) {
		texts = append(texts, string(unsafe.Slice((*byte)(unsafe.Add(nil, span[0])), span[1])))
	}
	inboxUsed, overflow = start, nil
	return texts
}
