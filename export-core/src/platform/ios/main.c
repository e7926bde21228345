/* The static library exports this function. Bevy's #[bevy_main] gives it this name. */
void main_rs(void);

int main(void) {
    main_rs();
    return 0;
}
