package all

import _ "fhelab/backends/lattigo" // registers the engine lattigo
