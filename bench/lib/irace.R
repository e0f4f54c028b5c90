# usage: Rscript irace.R SPACE.csv TIMES RUNS SEARCHES
# Prints irace's pick in each search. It starts from the default, and forbidden settings cost it no run.
suppressMessages(library(irace))
arguments <- commandArgs(trailingOnly = TRUE)
space <- read.csv(arguments[1])
recorded <- strsplit(readLines(arguments[2])[-1], ":")
times <- list2env(setNames(lapply(recorded, function(x) as.numeric(x[2])), sapply(recorded, `[`, 1)))
options(times = times)
parameters <- readParameters(text = paste(sapply(names(space), function(name) {
  sprintf('%s "" o (%s)', name, paste(sort(unique(space[[name]])), collapse = ","))
}), collapse = "\n"))
forbidden <- tempfile()
writeLines(sprintf('!vapply(paste(%s, sep = ","), exists, TRUE, envir = getOption("times"))',
                   paste(names(space), collapse = ", ")), forbidden)
default <- tempfile()
write.table(space[1, ], default, row.names = FALSE, quote = FALSE)
key <- function(configuration) paste(unlist(configuration[names(space)]), collapse = ",")
run <- function(experiment, scenario) {
  time <- times[[key(experiment$configuration)]]
  list(cost = if (time > 0) time * exp(rnorm(1, 0, 0.05)) else 1e9)
}
for (search in seq_len(as.integer(arguments[4]))) {
  invisible(capture.output(elites <- irace(parameters = parameters, scenario = list(
    targetRunner = run, instances = "kernel", maxExperiments = as.integer(arguments[3]),
    seed = search, forbiddenFile = forbidden, configurationsFile = default, logFile = ""
  ))))
  cat(key(elites[1, ]), "\n", sep = "")
}
