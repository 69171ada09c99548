# Time an R peer. The working folder holds job.R and a file of doubles for each input.

read_input <- function(name, shape) {
  values <- readBin(name, "double", prod(shape))
  if (length(shape) > 1) array(values, shape) else values
}

peak <- function() {
  if (!file.exists("/proc/self/status")) return(NaN)
  as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}

measure <- function(call, extract, runs) {
  clock <- if (nzchar(Sys.getenv("GENLACE_BENCHMARK_CPU_TIME"))) 1:2 else 3
  invisible(gc())
  if (file.exists("/proc/self/clear_refs")) cat("5", file = "/proc/self/clear_refs")
  before <- peak()
  times <- numeric(runs)
  for (run in seq_len(runs)) times[run] <- sum(system.time(result <- call())[clock])
  writeBin(c(times, peak() - before, as.double(extract(result))), "answer")
}

source("job.R")
