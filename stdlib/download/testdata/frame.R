# Writes frame.rda, a data frame laid out as those of the MLCM package are.
frame <- data.frame(choice = factor(c("1", "0", "1")), level = c(2.5, 1, -3), block = factor(c("b", "b", "a")))
class(frame) <- c("special", "data.frame")
save(frame, file = "frame.rda", version = 2)
